"""Play Wordle against a made-up dictionary and see how a letter-frequency strategy does."""

import os
import random
from collections import Counter

SCALE = int(os.environ.get("SCALE", "20"))
LETTERS = {"c": "bcddfghkllmnnprrsssttw", "v": "aaeeeiioou"}
SHAPES = ["cvcvc", "ccvcv", "cvccv", "cvvcc", "vccvc"]


def make_words(rng, count):
    words = set()
    while len(words) < count:
        words.add("".join(rng.choice(LETTERS[kind]) for kind in rng.choice(SHAPES)))
    return sorted(words)


def feedback(guess, answer):
    marks = ["G" if g == a else "-" for g, a in zip(guess, answer)]
    unmatched = [a for g, a in zip(guess, answer) if g != a]
    for i, letter in enumerate(guess):
        if marks[i] == "-" and letter in unmatched:
            marks[i] = "Y"
            unmatched.remove(letter)
    return "".join(marks)


def best_guess(candidates):
    overall = Counter(letter for word in candidates for letter in set(word))
    by_position = [Counter(column) for column in zip(*candidates)]

    def score(word):
        return sum(overall[c] for c in set(word)) + sum(by_position[i][c] for i, c in enumerate(word))

    return max(candidates, key=score)


def play(answer, words, opener):
    guesses = [opener]
    while guesses[-1] != answer:
        clue = feedback(guesses[-1], answer)
        words = [word for word in words if feedback(guesses[-1], word) == clue]
        guesses.append(best_guess(words))
    return guesses


if __name__ == "__main__":
    rng = random.Random(2021)
    dictionary = make_words(rng, 800)
    opener = best_guess(dictionary)
    games = [play(answer, dictionary, opener) for answer in rng.choices(dictionary, k=15 * SCALE)]

    print("opener:", opener)
    for turns, count in sorted(Counter(map(len, games)).items()):
        print(f"{turns}: {'#' * (40 * count // len(games))} {count}")
    print(f"average: {sum(len(game) for game in games) / len(games):.3f}")
    print("hardest:", " > ".join(max(games, key=len)))
