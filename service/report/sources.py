"""How a paper would name each searcher and model, and the works behind them."""

from swarmsift.report import contents

SEARCHERS = {
    "sift": (
        "which takes subsets from a feature ranking that is refitted within each training fold, and "
        "searches over size and model settings together, with scores pooled over reshuffles of the folds, where there "
        "are any, and a penalty on size"
    ),
    "pso": "binary particle swarm optimisation (Kennedy and Eberhart, 1997)",
    "ga": "a genetic algorithm (Holland, 1975)",
    "goa": "the grasshopper optimisation algorithm (Saremi et al., 2017)",
    "tpe": "a tree-structured Parzen estimator (Bergstra et al., 2011)",
    "random": "subsets and settings drawn at random",
    "l1": "the columns kept by an L1-penalised linear model, refitted within each training fold, at several strengths",
    "correlation": "a correlation filter that was refitted within each training fold, and a grid of model settings",
}
# For classes, and for a quantity.
MODELS = {
    "svm": ("a support vector machine with an RBF kernel", "support vector regression with an RBF kernel"),
    "svr": ("support vector regression with an RBF kernel",) * 2,
    "adaboost": ("AdaBoost on decision stumps", "AdaBoost.R2 on shallow trees"),
    "boosted-svm": ("AdaBoost over a support vector machine with an RBF kernel",) * 2,
    "knn": ("k nearest neighbours",) * 2,
    "naive-bayes": ("Gaussian naive Bayes",) * 2,
    "lda": ("linear discriminant analysis with a shrunk covariance",) * 2,
    "logistic": ("L2-penalised logistic regression",) * 2,
    "ridge": ("ridge regression",) * 2,
    "lightgbm": ("gradient-boosted trees in LightGBM (Ke et al., 2017)",) * 2,
    "random-forest": ("a random forest",) * 2,
    "hist-gradient-boosting": ("histogram gradient boosting",) * 2,
}
SHORT_NAMES = {
    "svm": "the support vector machine",
    "logistic": "logistic regression",
    "lightgbm": "LightGBM",
}
_FORWARD = "by what each added to those already taken, in forward steps of a ridge regression on normal scores"
_TREES = "by what each explained in random trees"
RANKINGS = {
    "forward": _FORWARD,
    "trees": _TREES,
    "combined": f"{_FORWARD}, and {_TREES}; the two rankings were fused by their reciprocal ranks",
}
WORKS = {
    "Bergstra et al., 2011": (
        "Bergstra J, Bardenet R, Bengio Y, Kégl B (2011). Algorithms for hyper-parameter optimization. "
        "Advances in Neural Information Processing Systems 24."
    ),
    "Cawley and Talbot, 2010": (
        "Cawley GC, Talbot NLC (2010). On over-fitting in model selection and subsequent selection bias in "
        "performance evaluation. Journal of Machine Learning Research 11, 2079-2107."
    ),
    "Holland, 1975": "Holland JH (1975). Adaptation in Natural and Artificial Systems. University of Michigan Press.",
    "Ke et al., 2017": (
        "Ke G et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. "
        "Advances in Neural Information Processing Systems 30."
    ),
    "Kennedy and Eberhart, 1997": (
        "Kennedy J, Eberhart RC (1997). A discrete binary version of the particle swarm algorithm. "
        "IEEE International Conference on Systems, Man, and Cybernetics, 4104-4108."
    ),
    "Nadeau and Bengio, 2003": (
        "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52, 239-281."
    ),
    "Nogueira et al., 2018": (
        "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection algorithms. "
        "Journal of Machine Learning Research 18(174), 1-54."
    ),
    "Pedregosa et al., 2011": (
        "Pedregosa F et al. (2011). Scikit-learn: machine learning in Python. "
        "Journal of Machine Learning Research 12, 2825-2830."
    ),
    "Platt, 1999": (
        "Platt J (1999). Probabilistic outputs for support vector machines and comparisons to regularized "
        "likelihood methods. Advances in Large Margin Classifiers."
    ),
    "Saremi et al., 2017": (
        "Saremi S, Mirjalili S, Lewis A (2017). Grasshopper optimisation algorithm: theory and application. "
        "Advances in Engineering Software 105, 30-47."
    ),
    "Wilson, 1927": (
        "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
        "Journal of the American Statistical Association 22, 209-212."
    ),
}


def cited_in(text: str) -> list[str]:
    works = WORKS | {key: work for topic in contents.TOPICS for key, work in topic.works.items()}
    return sorted(work for key, work in works.items() if key in text)
