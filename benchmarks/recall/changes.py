"""Whether the model tells a fact that ends an older one from a fact that only adds to it.

Usage: python -m benchmarks.recall.changes [--part report]

The pairs are model-written and model-labelled. The baseline supersedes whenever the two are alike in meaning.
"""

import argparse

import ramify
from benchmarks.common.intervals import share
from ramify.models.weights.name import EMBEDDER
from ramify.recall.memory.extraction import is_ended
from ramify.recall.search_models import encoder

_ALIKE = 0.86
_PAIRS = {
    "tuning": (
        """Maya lives in Leeds. | Maya moved to Glasgow in August 2025.
        The user lives in Boston. | The user lives in Denver.
        Raj drives a Honda. | Raj sold his Honda.
        Sam works at Acme. | Sam works at Globex.
        The user's favourite colour is blue. | The user's favourite colour is green.
        The launch is on 3 May. | The launch was moved to 10 June.
        Ola is looking for a flat. | Ola found a flat.
        Ben's email is a@x.org. | Ben's email is b@y.org.
        Pat uses Windows. | Pat switched to Linux.""",
        """Raj likes pizza. | Raj likes sushi.
        Lena visited Rome. | Lena visited Paris.
        Ola painted a sunrise. | Ola painted a horse.
        Ben plays guitar. | Ben plays tennis.
        Theo cannot eat shellfish. | Theo cannot eat nuts.
        Maya works at the city library. | Maya adopted a greyhound.
        Al bought a bike. | Al bought a tent.
        Maya missed a call on 4 March 2025. | Maya moved to Glasgow in August 2025.
        Kim has a son. | Kim has a daughter.""",
    ),
    "report": (
        """Noor lives with her parents. | Noor lives in her own flat in Porto.
        Ivo is a student. | Ivo graduated on 2 July 2024.
        The user's manager is Dana. | The user's manager is Luis.
        Hana is engaged to Piet. | Hana and Piet split up.
        The budget is 5,000 euros. | The budget is 8,000 euros.
        Omar takes the bus to work. | Omar cycles to work now.
        Zoe is 29. | Zoe turned 30.
        Eli has a cat called Miso. | Eli's cat Miso died.
        The user works as a chef. | The user works as a teacher.
        Tess drinks a lot of coffee. | Tess quit coffee.
        The team meets on Mondays. | The team meets on Thursdays from now on.
        Uma rents a house in Cork. | Uma bought a house in Galway.
        Finn has a broken leg. | Finn's leg has healed.
        The user's phone is a Pixel. | The user's phone is an iPhone.
        Gus plans to visit Japan. | Gus cancelled his trip to Japan.
        Wen is unemployed. | Wen got a job at a bakery.""",
        """Noor lives in Porto. | Noor spent a week in Madrid.
        Ivo studies law. | Ivo joined the rowing club.
        The user likes hiking. | The user likes swimming.
        Hana has a brother. | Hana's brother got married.
        Omar cycles to work. | Omar bought a new helmet.
        Zoe read Emma. | Zoe read Dune.
        Eli has a cat called Miso. | Eli adopted a dog.
        The user works as a chef. | The user volunteers at a shelter.
        Tess baked a cake on 3 May 2024. | Tess baked bread on 9 May 2024.
        Uma speaks Irish. | Uma is learning Spanish.
        Finn won a chess match. | Finn lost a tennis match.
        Gus collects stamps. | Gus collects coins.
        Wen loves her garden. | Wen planted tomatoes.
        The user dislikes long emails. | The user dislikes phone calls.
        Noor is friends with Ivo. | Noor is friends with Zoe.
        Omar went to a concert. | Omar went to a wedding.""",
    ),
}


@ramify.task
async def judge(pairs: list[list[str]]) -> list[bool]:
    return [await is_ended(*pair, same_concept=True) for pair in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=[*_PAIRS], default="report")
    parser.add_argument("--model", default="local")
    args = parser.parse_args()
    for name, lines in zip(("ends it", "adds to it"), _PAIRS[args.part], strict=True):
        pairs = [line.strip().split(" | ") for line in lines.splitlines()]
        ended = ramify.run(judge, pairs, model=args.model).output
        alike = sum(old @ new >= _ALIKE for old, new in map(encoder(EMBEDDER, "embed").embed, pairs))
        print(f"the new fact {name}: superseded {share(sum(ended), len(pairs))}")
        print(f"  by likeness alone: {share(alike, len(pairs))}")


if __name__ == "__main__":
    main()
