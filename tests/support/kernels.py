"""The SVM and stump kernels, called as scikit-learn is: with a row for each sample."""

from zlib import crc32

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

from swarmsift.trainables.kernels import stumps, svm
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.selection import tree_ranking
from swarmsift.trainables.selection.ranks import RankedRows
from swarmsift.trainables.target import Classes


def by_column(X):
    return np.ascontiguousarray(X.T, np.float32)


def svm_arguments(X, y, test, C, gamma, max_iterations=10**7, cache_bytes=2**26):
    tables = by_column(X), y, y.max() + 1, by_column(test), np.arange(X.shape[1])
    return *tables, float(C), float(gamma), max_iterations, cache_bytes


def our_svm(*problem, weights=None, **limits):
    return svm.fit_and_decide(*svm_arguments(*problem, **limits), weights)


def our_boosted_svm(X, y, test, C, gamma, rounds, rate, weights=None, **limits):
    return svm.boost_and_decide(*svm_arguments(X, y, test, C * len(y), gamma, **limits), rounds, rate, weights)


def our_svr(X, y, test, C, gamma, epsilon, max_iterations=10**7, cache_bytes=2**26):
    tables = by_column(X), y, by_column(test), np.arange(X.shape[1])
    return svm.fit_and_predict(*tables, float(C), float(gamma), float(epsilon), max_iterations, cache_bytes)


def our_stumps(X, y, rounds, rate, weights=None):
    cuts = stumps.find_cuts(by_column(X), y, y.max() + 1)
    return stumps.fit(by_column(X), y, cuts, np.arange(X.shape[1]), rounds, rate, weights)


def print_cache_hits_and_every_bit():
    X, y = load_breast_cancer(return_X_y=True)
    X = scale(X)
    table, target = by_column(X), Classes.numbered(y)
    fold = PreparedFold(table, table[:, :0], np.arange(30), np.zeros(30), target, target, seed=0)
    answers = [
        our_svm(X[:, :2], y, X[:, :2], 1000, 0.1),
        our_boosted_svm(X, y, X, 0.1, 0.01, 5, 0.5),
        our_svr(X[:, 1:3], X[:, 0], X[:, 1:3], 100, 0.1, 0.1),
        our_stumps(X, y, 200, 1.0),
        tree_ranking._explained(RankedRows(fold)),
    ]
    print([len(kernel.stats.cache_hits) for kernel in (svm._classify, stumps._boost)])
    print([crc32(answer.tobytes()) for answer in answers])
