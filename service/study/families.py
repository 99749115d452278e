"""What each model family gave, in a study that searched several."""

from swarmsift.study.estimate import OuterValidation
from swarmsift.study.front import describe_choice
from swarmsift.study.result import FamilyResult
from swarmsift.study.search import Search


def compare_families(main: Search, validation: OuterValidation | None) -> list[FamilyResult]:
    """Each family's own best answer. Its estimate is that of a study which had always delivered this family."""
    space, results = main.plan.space, []
    for family, answer in main.family_answers.items():
        result = FamilyResult(**describe_choice(space, answer, family)._asdict())
        if validation:
            result.estimate = validation.estimate_of(family)
            result.outer_wins = sum(space.family_of(one.candidate) == family for one in validation.answers)
        results.append(result)
    return results
