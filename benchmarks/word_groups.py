"""What an embedding model makes of GlobalGroup's games, beside their published difficulty."""

import argparse
import json
from pathlib import Path
from statistics import fmean

from scipy.stats import spearmanr

from manyvoices.files.source import Source
from manyvoices.scoring.word_groups import measures
from manyvoices.scoring.word_groups.files import read_games
from manyvoices.scoring.word_groups.measures import TOPIC_THRESHOLD
from manyvoices.text.embeddings import load_embedder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    path = options.data / "word_groups" / "games.jsonl"
    games = read_games(Source.open(path)).values()
    published = list(map(json.loads, path.read_bytes().splitlines()))
    texts = (y for game in games for x in game.groups for y in (x.topic, *x.words))
    space = measures.EmbeddingSpace(load_embedder(options.model), texts)

    print("| Language | Games | Wrong topics pass | Mean ARI | Spearman, ARI | Spearman, overlap |")
    for language in dict.fromkeys(x.language for x in games):
        own = [(x, y) for x, y in zip(games, published, strict=True) if x.language == language]
        chance = fmean(measures.chance_topic(x, space, TOPIC_THRESHOLD) for x, _ in own)
        aris = [(measures.embedding_ari(x, space), y["ari"]) for x, y in own]
        overlaps = [(measures.overlap(measures.candidates(x, space)), y["overlap"]) for x, y in own]
        ranks = [
            f"{spearmanr(x).statistic:.2f}" if len({y for _, y in x}) > 1 else "undefined"
            for x in (aris, overlaps)
        ]
        figures = [f"{chance:.1%}", f"{fmean(x for x, _ in aris):.2f}", *ranks]
        print(f"| {language} | {len(own)} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
