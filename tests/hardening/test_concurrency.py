import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import threadpoolctl

import vsmcore as vsm
from tests.promises import zoo
from tests.promises.test_released_files import ANSWERING_FILES
from tests.samples import topic_sentences


@pytest.mark.parametrize("path", ANSWERING_FILES)
def test_threads_and_pickles_of_one_model_get_the_same_answers(path):
    expected, fresh = zoo.answers(vsm.load(path)), vsm.load(path)
    before = threadpoolctl.threadpool_info()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(zoo.answers, [fresh] * 24)) == [expected] * 24
    assert threadpoolctl.threadpool_info() == before
    assert zoo.answers(pickle.loads(pickle.dumps(fresh))) == expected


def train_each_family():
    text, threads = topic_sentences(1500), {"threads": 2}
    vsm.Word2Vec(epochs=1, deterministic=True, **threads).fit(text)
    vsm.Word2Vec(epochs=1, device="cpu", **threads).fit(text).vectors.nearest("t0w0")
    vsm.CountModel(dim=8, **threads).fit(text)
    vsm.NgramLM(smoothing="witten-bell", **threads).fit(text).score(text)
    vsm.NeuralLM(epochs=1, device="cpu", **threads).fit(text[:300])


@pytest.mark.posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_training_can_train():
    train_each_family()
    child = multiprocessing.get_context("fork").Process(target=train_each_family, daemon=True)
    child.start()
    child.join(300)
    assert child.exitcode == 0
