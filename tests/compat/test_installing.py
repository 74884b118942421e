"""Programs that import gensim, fasttext and kenlm by name. Each runs in a Python of its own."""

import os
import pickle
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

INSTALL = "import vsmcore.compat; vsmcore.compat.install()\n"
# Hides the real packages from Python's own search, as if they had never been installed.
WITHOUT_ORIGINALS = """
import sys
from importlib.machinery import PathFinder

class Blind(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        is_hidden = name in ("gensim", "fasttext", "kenlm")
        return None if is_hidden else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Blind
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def vsmcore_run(*arguments, **options):
    return python("-m", "vsmcore", "run", *arguments, **options)


def write(name, *parts):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(map(textwrap.dedent, parts)))
    return name


def assert_runs(*parts):
    result = python("-W", "error::UserWarning", write("program.py", *parts))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("start", ["", WITHOUT_ORIGINALS], ids=["beside", "alone"])
def test_the_names_lead_to_our_objects(start):
    assert_runs(
        start,
        INSTALL * 2,
        """
        import importlib.metadata, importlib.util, os, pickle, sys

        for name, version in [("gensim", "4.4.0"), ("fasttext", "0.9.2"), ("kenlm", "0.3.0")]:
            assert importlib.util.find_spec(name).name == name
            assert importlib.metadata.version(name) == version
        assert importlib.metadata.version("fasttext_numpy2_wheel") == "0.9.2"
        assert "fasttext-numpy2-wheel" in [one.name for one in importlib.metadata.distributions()]
        assert not list(importlib.metadata.distributions(path=["."]))
        assert "numpy" not in sys.modules
        assert os.environ["PYTHONPATH"].count("startup") == 1

        import fasttext.util, gensim, kenlm
        from fasttext.FastText import _FastText
        from gensim.models.word2vec import Word2Vec
        from gensim.parsing.preprocessing import strip_tags
        from vsmcore.compat import fasttext as our_fasttext, gensim as ours, kenlm as our_kenlm

        assert Word2Vec is gensim.models.Word2Vec is ours.Word2Vec
        assert strip_tags is ours.parsing.strip_tags
        assert _FastText is our_fasttext._FastText
        assert fasttext.util.reduce_model is our_fasttext.util.reduce_model
        assert kenlm.Model is our_kenlm.Model
        assert gensim.__version__ == "4.4.0"
        assert importlib.util.find_spec("gensim.models").name == "gensim.models"
        assert importlib.reload(gensim.utils).tokenize is ours.utils.tokenize

        model = gensim.models.Phrases([["a", "b"]])
        assert pickle.loads(pickle.dumps(model)).vocab == model.vocab
        for module in (gensim, gensim.models, gensim.utils, fasttext, kenlm):
            assert not hasattr(module, "pytest_plugins")
        assert not {"scipy", "gensim.interfaces", "fasttext_pybind"} & sys.modules.keys()
        """,
    )


@pytest.mark.parametrize(
    "first",
    ["import gensim.models.ldamodel", "from gensim.parsing.preprocessing import *; STOPWORDS"],
)
def test_the_rest_comes_from_the_real_gensim(first):
    pytest.importorskip("gensim")
    assert_runs(
        INSTALL,
        first,
        """
        import pickle
        import gensim
        from gensim.models import LdaModel, TfidfModel
        from gensim.test.utils import common_texts
        from vsmcore.compat import gensim as ours

        dictionary = gensim.corpora.Dictionary(common_texts)
        corpus = [dictionary.doc2bow(text) for text in common_texts]
        assert abs(sum(weight**2 for _, weight in TfidfModel(corpus)[corpus[0]]) - 1) < 1e-9
        LdaModel(corpus, num_topics=2, passes=10).save("topics")
        assert type(LdaModel.load("topics")) is LdaModel is gensim.models.ldamodel.LdaModel
        assert len(pickle.loads(pickle.dumps(gensim.utils.FakeDict(3)))) == 3

        preprocessing = gensim.parsing.preprocessing
        preprocessing.STOPWORDS |= {"cats"}
        assert gensim.parsing.preprocess_string("<b>The</b> cats are running") == ["run"]

        from gensim.models.fasttext import *

        assert FastText is ours.models.FastText and FastTextVocab
        assert gensim.models.Word2Vec is ours.Word2Vec
        assert gensim.utils.simple_preprocess is ours.utils.simple_preprocess
        assert gensim.models.keyedvectors.Vocab.__module__ == "gensim.models.keyedvectors"
        assert gensim.models.keyedvectors.Word2VecKeyedVectors is ours.KeyedVectors
        assert not hasattr(ours, "corpora") and not hasattr(ours.utils, "FakeDict")
        """,
    )


def test_a_programs_own_pickles_of_the_real_classes_work():
    pytest.importorskip("gensim")
    import gensim.models.poincare

    model = gensim.models.Word2Vec([["a", "b", "c"]] * 9, min_count=1, vector_size=4, sample=0)
    Path("mine.pkl").write_bytes(pickle.dumps([model, model.wv.most_similar("a")[0][0]]))
    tree = gensim.models.poincare.PoincareModel([("a", "b"), ("b", "c")], size=2, negative=1)
    tree.save("tree", sep_limit=1)
    assert_runs(
        INSTALL,
        """
        import pickle, pathlib
        from gensim.models.poincare import PoincareModel

        model, nearest = pickle.loads(pathlib.Path("mine.pkl").read_bytes())
        assert type(model).__module__.startswith("vsmcore")
        assert model.wv.most_similar("a")[0][0] == nearest
        assert model.train([["a", "b"]], total_examples=1, epochs=1) == (2, 2)
        assert PoincareModel.load("tree").kv.vectors.shape == (3, 2)
        """,
    )


def test_without_the_real_gensim_the_error_says_what_to_do():
    assert_runs(
        WITHOUT_ORIGINALS,
        INSTALL,
        """
        import gensim
        from gensim.utils import *

        def message_of(code, kind):
            try:
                exec(code)
            except kind as error:
                return str(error)

        for code, name in [
            ("import gensim.corpora.dictionary", "gensim.corpora"),
            ("from gensim import corpora", "gensim.corpora"),
            ("from gensim.models import Word2Vec, LdaModel", "gensim.models.LdaModel"),
            ("from gensim.utils import SaveLoad", "gensim.utils.SaveLoad"),
        ]:
            message = message_of(code, ImportError)
            assert f"has no {name}:" in message and "pip install gensim" in message, message
        assert "pip install gensim" in message_of("gensim.models.LdaModel", AttributeError)
        assert simple_preprocess("It works") == ["it", "works"]
        """,
    )


def test_a_package_that_is_in_use_stays_with_a_warning():
    write("kenlm.py", "")
    assert_runs(
        """
        import subprocess, sys, warnings
        import kenlm as real
        import vsmcore.compat

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            vsmcore.compat.install()
        [warning] = caught
        assert "kenlm was imported before install()" in str(warning.message)
        import fasttext, kenlm
        assert kenlm is real and fasttext.load_model.__module__.startswith("vsmcore")
        child = "import kenlm; assert not hasattr(kenlm, 'Model')"
        subprocess.run([sys.executable, "-c", child], check=True)
        """
    )


CHILDREN = """
import multiprocessing, subprocess, sys

def home(_=None):
    import kenlm
    return kenlm.Config.__module__

if __name__ == "__main__":
    import joblib

    for method in ("spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply(home))
    print(joblib.Parallel(2)([joblib.delayed(home)()])[0], flush=True)
    subprocess.run([sys.executable, "-c", "import program; print(program.home())"])
    light = "import sys; print(*{'numpy', 'vsmcore'} & sys.modules.keys())"
    subprocess.run([sys.executable, "-c", light])
"""


def test_children_get_ours_too():
    guarded = CHILDREN.replace("import joblib", "import joblib; " + INSTALL)
    for result in (
        python(write("program.py", guarded)),
        vsmcore_run(write("program.py", CHILDREN)),
    ):
        assert result.stdout == "vsmcore.compat.kenlm\n" * 4 + "\n", result.stderr


@pytest.mark.parametrize("body", ["MARK = 7", "import missing_module"])
def test_the_users_own_sitecustomize_still_runs(body):
    write("mine/sitecustomize.py", "print('mine')\n", body)
    code = "import sys; print(getattr(sys.modules.get('sitecustomize'), 'MARK', None), sys.path)"
    path = os.pathsep.join(filter(None, [os.path.abspath("mine"), os.environ.get("PYTHONPATH")]))
    options = {"env": os.environ | {"PYTHONPATH": path, "PYTHONUNBUFFERED": "1"}}
    expected = python("-c", code, **options)
    result = vsmcore_run("-c", code, **options)
    # It runs for the command, and again for the program.
    assert (result.stdout, result.stderr) == ("mine\n" + expected.stdout, expected.stderr * 2)


@pytest.mark.parametrize(
    ("arguments", "ending", "status"),
    [
        (["tools/program.py"], "1 / 0", 1),
        (["-m", "tools.program"], "sys.exit(3)", 3),
        (["-u", "-X", "utf8", "-mtools.program"], "os.kill(os.getpid(), 15)", -signal.SIGTERM),
    ],
)
def test_a_script_sees_what_it_would_under_python(arguments, ending, status):
    write(
        "tools/program.py",
        "import os, sys\n",
        "print(sys.argv, sys.path, __name__, __file__, __package__, sorted(globals()), input())\n",
        ending,
    )
    arguments = [*arguments, "-h", "--", "--help", "-I", "two words"]
    expected = python(*arguments, input="typed")
    result = vsmcore_run(*arguments, input="typed")
    assert "typed" in result.stdout
    assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr)
    assert result.returncode == status


@pytest.mark.parametrize("options", [["-I"], ["-W", "error", "-uE"], ["-Xutf8", "-S"]])
def test_an_option_that_would_give_the_originals_is_refused(options):
    result = vsmcore_run(*options, "-c", "print('ran')")
    assert (result.returncode, result.stdout) == (1, "")
    assert "Python ignores the hook" in result.stderr


def test_on_windows_the_script_is_a_child_whose_status_is_passed_on():
    as_on_windows = (
        "import os, sys; from vsmcore.cli import main, run; "
        "del os.execve; sys.platform = 'win32'; main()"
    )
    script = "import sys, kenlm; print(kenlm.Model.__module__, sys.argv[1:]); sys.exit(3)"
    result = python("-c", as_on_windows, "run", "-c", script, "two words")
    assert (result.returncode, result.stdout) == (3, "vsmcore.compat.kenlm ['two words']\n")


def test_run_has_help():
    assert "vsmcore run" in vsmcore_run("-h").stdout
    assert "SCRIPT" in vsmcore_run().stderr


def test_the_real_base_class_loads_what_was_saved():
    gensim = pytest.importorskip("gensim")

    text = [["a", "b", "c"]] * 9
    real = gensim.models.Word2Vec(text, vector_size=4)
    real.save("real", sep_limit=1)
    real.wv.save("real.kv.gz", pickle_protocol=2)
    assert_runs(
        INSTALL,
        f"""
        import gensim
        from gensim.utils import SaveLoad

        model = gensim.models.Word2Vec({text}, vector_size=4, sample=0)
        for saved in (model, model.wv, gensim.models.Phrases(), gensim.corpora.Dictionary({text})):
            saved.save("file")
            assert type(SaveLoad.load("file")) is type(saved)
        assert SaveLoad.load("real").wv.most_similar("a")
        assert SaveLoad.load("real.kv.gz").most_similar("a")
        """,
    )
