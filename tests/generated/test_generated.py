"""Optimized programs behave like plain ones."""

from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies

from tests.generated.campaign import examine, program_for
from tests.generated.compare import Variant
from tests.generated.programs import generate

pytestmark = pytest.mark.filterwarnings("ignore")  # programs drop coroutines and return from `finally`


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],  # the campaign's shrinker is much quicker on programs
    suppress_health_check=list(HealthCheck),
)
@given(strategies.randoms(use_true_random=False, note_method_calls=False), strategies.booleans())
def test_all_passes_and_each_alone(random, rewrite_signatures):
    source = generate(random, wrong_calls=not rewrite_signatures)
    findings, _ = examine(source, Variant(rewrite_signatures=rewrite_signatures), seed=0, every_pass=True)
    assert not findings, source


def test_start_of_a_campaign():
    applied = Counter()
    for seed in range(200):
        findings, rewrites = examine(*program_for(seed), seed, every_pass=False)
        assert not findings, f"shrink it with: python -m tests.generated.campaign --seed {seed} --count 1"
        applied += rewrites
    assert applied.total() > 200


def test_a_seed_always_gives_the_same_program():
    assert generate(Random(1)) == generate(Random(1)) != generate(Random(2))
