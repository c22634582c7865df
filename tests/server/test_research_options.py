import json
import shutil
from pathlib import Path

from ramify.server.previews import preview_of

EXAMPLES = Path(__file__).parents[2] / "examples"
TEAM = """
import ramify

@ramify.task
async def visit(access: ramify.WebAccess) -> None: ...

@ramify.task
async def mirror(job: ramify.Job) -> ramify.Answer:
    await visit(job.web)
    return ramify.Answer(text=job.model_dump_json(include={"depth", "breadth", "web"}))
"""


def test_a_client_sets_depth_and_breadth_and_only_the_server_sets_the_web(start_server):
    server, served = start_server("--allow-host=wiki.test"), {"search": None, "hosts": ["wiki.test"]}
    (server.folder / "mirrors.py").write_text(TEAM)
    order = {"goal": "Why?", "team": "mirrors:mirror"}

    def answer(run):
        server.ended(run)
        return server.get(f"runs/{run}/result")["answer"]

    def refusal(route, **body):
        reply = server.http.post(f"/api/{route}", json=body)
        assert reply.status_code == 400, reply.text
        return reply.json()["error"]

    assert server.get("choices")["web"] == served
    run = server.post("runs", **order, depth=0, breadth=3)["run"]
    assert json.loads(answer(run)) == {"depth": 0, "breadth": 3, "web": served}
    assert "from 0 to 4" in refusal("runs", **order, depth=5)
    assert "web" in refusal("runs", **order, web={})
    assert answer(server.begin("chorus", "only a goal")) == "ONLY A GOAL"

    said = server.ramify("run", "Why?", "--team=mirrors:mirror", "--search=http://searx.test", "--json")
    later = server.post("runs", goal="And?", after=json.loads(said.stdout)["run"])["run"]
    assert json.loads(answer(later))["web"] == served

    job = {"goal": "How?", "web": served}
    for node, inputs in [
        ("mirror", {"job.web": "{}"}),
        ("mirror", {"job.web.hosts": '["other.test"]'}),
        ("mirror", {"job": json.dumps(job | {"web": {"hosts": ["other.test"]}})}),
        ("visit", {"access.hosts": '["other.test"]'}),
    ]:
        assert "allowed on the web" in refusal(f"runs/{run}/forks", node=node, inputs=inputs)
    fork = server.post(f"runs/{run}/forks", node="mirror", inputs={"job": json.dumps(job)})["run"]
    assert json.loads(answer(fork)) == {"depth": None, "breadth": None, "web": served}


def test_documents_are_previewed_as_documents_loose_or_in_a_folder(tmp_path):
    shutil.copytree(EXAMPLES / "shop_docs", tmp_path / "docs")
    (tmp_path / "docs" / "minutes.txt").write_text("We met on Monday, and all came.")
    names = sorted(file.name for file in (tmp_path / "docs").iterdir())
    for folder, prefix in [(tmp_path / "docs", ""), (tmp_path, "docs/")]:
        preview = preview_of(folder, {})
        assert (preview.tables, preview.warnings) == ([], [])
        assert [one.name for one in preview.documents] == [prefix + name for name in names]
        assert all(one.title and one.words for one in preview.documents)


def test_a_mixed_folder_has_its_tables_its_documents_and_what_is_neither(tmp_path):
    (folder := tmp_path / "all").mkdir()
    files = {"a.txt": "name\tcity\nAnn\tRome\n", "broken.pdf": "Oops", "logo.png": "."}
    for name, text in (files | {f"note{n}.md": "# Tea" for n in range(25)}).items():
        (folder / name).write_text(text)
    preview = preview_of(tmp_path, {})
    assert [one.source.path for one in preview.tables] == ["all/a.txt"]
    assert [one.title for one in preview.documents] == ["Tea"] * 23 + [None] * 2
    neither, broken = preview.warnings
    assert neither == "Skipped logo.png: neither a table nor a document."
    assert broken.startswith("Skipped all/broken.pdf: it is not the PDF")
