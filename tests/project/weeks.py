"""A small project whose inputs the tests change from week to week."""

from kglink import Project
from tests.linking.people import A, B, write_inputs


def person(name, label, born, code):
    return f'{name} rdfs:label "{label}" ; p:born "{born}"^^xsd:date ; p:id "{code}" .\n'


INES, JON, KIM = (
    ("Ines Varga", "1931-03-04", "0042"),
    ("Jon Berg", "1877-07-09", "0917"),
    ("Kim Ito", "1950-05-06", "0333"),
)
SOURCE = person("a:1", *INES) + person("a:2", *JON)
TARGET = person("b:1", *INES) + person("b:2", *JON)


def week(folder, source=SOURCE, target=TARGET, **options):
    """Write the inputs under the same names as before, and link them in the project."""
    project = Project(folder / "project", create=True)
    project.link(*write_inputs(folder, source, target), **{"fast": True} | options)
    return project


def decide(project, source, target, verdict, who="tester"):
    return project.decide(A + source, B + target, verdict, who)


def local(frame, *columns):
    """The rows, with local names in place of IRIs."""
    return [
        tuple(cell and cell.removeprefix(A).removeprefix(B) for cell in row) for row in frame.select(columns).rows()
    ]


def changes(project, *columns, **options):
    return local(project.diff(**options), "change", "source", "target", "cause", *columns)
