from infra.kafka.cluster import Kafka
from infra.kafka.decisions import decide
from infra.settings import Settings
from schemas.decisions import Decision
from tests.support import embedded
from trainer.console import Console
from trainer.data.corpus import Corpus
from trainer.data.reading import Inputs, snapshot


def test_training_on_the_onboarded_articles_reads_what_staff_decided(system, photos, tmp_path):
    ids, settings = ["taught-1", "taught-2", "taught-3"], Settings(home=system.home)
    for article_id, photo in zip(ids, photos, strict=False):
        system.publish({"article_id": article_id, "images": [str(photo)], "attributes": {"weave": "plain"}})
    for article_id in ids:
        embedded(system, article_id)
    decisions = [
        Decision(kind="tag", subject=[ids[2], "weave"], verdict="corrected", details={"values": ["twill"]}),
        Decision(kind="duplicate", subject=ids[:2], verdict="same"),
    ]
    decide(Kafka(settings), decisions)

    snapshot(Inputs(), settings, Console(), tmp_path)
    corpus = Corpus.open(tmp_path)
    found = {
        details.article_id: (details.attributes["weave"], len(corpus.photos_of(article)))
        for article in range(len(corpus))
        if (details := corpus.details(article)).article_id in ids
    }
    assert found == {"taught-1": (["plain"], 2), "taught-3": (["twill"], 1)}
