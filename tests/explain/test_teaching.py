import random

import numpy as np
import pytest

import kglink
from kglink.explain.students import Pair, transformer
from kglink.explain.teaching import student_gains


def teacher(pairs):
    return [pair.source["name"] == pair.target["name"] for pair in pairs]


def pairs(count, every):
    chance = random.Random(count)
    names = [" ".join(f"w{chance.randrange(300)}" for _ in range(4)) for _ in range(count)]
    return [Pair({"name": name}, {"name": names[place - bool(place % every)]}) for place, name in enumerate(names)]


def test_edited_pairs_take_the_teachers_label():
    lessons = []

    def parrot(seen, labels, seed):
        lessons.append(list(zip(seen, labels, strict=True)))
        return lambda asked: [True] * len(asked)

    student_gains(teacher, {"copy": lambda pair: pair.target}, pairs(20, 4), pairs(9, 3), parrot, seeds=[0])
    plain, taught = lessons
    assert len(plain) == 32 and taught[:16] == plain[:16] == plain[16:]
    assert [label for _, label in taught[16:]] == [True] * 16


def test_edits_at_the_boundary_teach_and_no_edits_do_not():
    def nearly(pair):
        return {"name": pair.target["name"].rpartition(" ")[0] + " other"}

    near = [pair._replace(source=nearly(pair)) for pair in pairs(40, 1)]
    explainers = {"none": lambda pair: None, "near": nearly}
    gains = kglink.student_gains(teacher, explainers, pairs(60, 2), pairs(80, 2) + near, seeds=range(2))
    assert gains.filter(explainer="none")["gain"].to_list() == [0, 0]
    assert gains.filter(explainer="near")["gain"].min() > 10


def test_a_transformer_learns_from_the_marks_of_shared_words(tmp_path):
    transformers = pytest.importorskip("transformers")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *(f"w{number}" for number in range(300))]
    (tmp_path / "vocab.txt").write_text("\n".join(vocabulary))
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(tmp_path)
    train, test = pairs(60, 2), [*pairs(80, 2), Pair({}, {"name": "w1"})]
    truth = np.array([*teacher(test[:-1]), False])
    for marks in (True, False):
        predict = transformer(train, np.array(teacher(train)), 0, model=str(tmp_path), rate=0.01, marks=marks)
        assert ((predict(test) == truth).mean() > 0.95) == marks


def test_a_mistake_is_named():
    with pytest.raises(kglink.KglinkError, match="light, bert, distilbert"):
        student_gains(teacher, {}, pairs(20, 4), pairs(9, 3), "clever")
    with pytest.raises(kglink.KglinkError, match="two matches"):
        student_gains(teacher, {}, pairs(20, 100), pairs(9, 3))
