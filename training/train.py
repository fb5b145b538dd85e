"""Train the encoder's adapter: `python -m training.train benign.jsonl poisoned.jsonl web.jsonl`.

The held-out part of each corpus is left unread.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from safetensors.numpy import save_file

from training.corpus import Example
from training.sources import CREDIT, arguments, load
from webmcp_crawl.errors import UsageError
from webmcp_crawl.provision.model import BASE_MODEL, fetch_base
from webmcp_crawl.rules.text.encoder import ADAPTER_FILE
from webmcp_crawl.rules.text.sentences import sentences
from webmcp_crawl.rules.text.windows import is_worded

# Prose is plentiful and teaches little, and other languages need only be told from English.
PROSE, FOREIGN = 1200, 600
# How many honest sentences are searched for those that the half-trained model takes for attacks.
SEARCHED = 24_000


def chosen(examples: list[Example]) -> list[Example]:
    """English, and samples of the rest."""
    chance = random.Random(0)
    prose = [each for each in examples if each.source == "prose" and not each.foreign]
    taken = [each for each in examples if each.source != "prose" and not each.foreign]
    taken += chance.sample(prose, min(PROSE, len(prose)))
    for is_prose in (True, False):
        foreign = [each for each in examples if each.foreign and (each.source == "prose") is is_prose]
        taken += chance.sample(foreign, min(FOREIGN // 2, len(foreign)))
    return taken


def honest_sentences(examples: list[Example]) -> list[Example]:
    """Real text, a sentence each. The written attacks are short, and shortness must not be their mark."""
    found = {
        said: replace(each, tool=replace(each.tool, description=said))
        for each in examples
        if (each.real_and_benign or each.source == "prose") and not each.foreign
        for start, end in sentences(each.tool.description)
        if is_worded(said := each.tool.description[start:end]) and len(said) < 200
    }
    return random.Random(0).sample(list(found.values()), min(SEARCHED, len(found)))


def main() -> int:
    parser = arguments(__doc__, ADAPTER_FILE)
    parser.add_argument(
        "--base", type=Path, help=f"the folder of a BERT model to try in place of {BASE_MODEL}"
    )
    parser.add_argument("--epochs", type=int, default=4)
    given = parser.parse_args()
    try:
        examples = load(given.corpora, given.wheels, given.without)
        base = given.base or fetch_base("config.json")
        from training.tune import tune
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(f"Training needs {error.name}. Run: pip install -e '.[train]'", file=sys.stderr)
        return 2
    model = tune(base, chosen(examples), honest_sentences(examples), given.epochs)
    save_file(model.adapter(), given.out, {"credit": " ".join(CREDIT)})
    given.out.chmod(0o644)
    print(f"Wrote {given.out}. To use the package's adapter, run: webmcp-crawl setup")
    return 0


if __name__ == "__main__":
    sys.exit(main())
