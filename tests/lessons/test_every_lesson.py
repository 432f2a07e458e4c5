import ast

import built
import pytest
from legibility import text_faults

import isoloss as iso

# A lesson's tests go to one worker, which builds it once.
EVERY_LESSON = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in iso.lessons.NAMES]


@pytest.mark.parametrize("name", EVERY_LESSON)
def test_no_text_is_clipped_or_overlaps_at_any_moment(name):
    slide = built.lesson(name).slide
    scene = slide.scene((960, 540))
    assert text_faults(scene.figure, cuts_allowed=False) == []
    for time in slide.clock.times(4)[:-1] if slide.clock else []:
        scene.seek(time)
        assert text_faults(scene.figure, cuts_allowed=False) == []


@pytest.mark.parametrize("name", EVERY_LESSON)
def test_a_lesson_has_its_name_words_and_evidence(name):
    lesson = built.lesson(name)
    assert lesson.name == name
    assert lesson.slide.headline and lesson.slide.caption and lesson.slide.alt and lesson.evidence
    assert "nan" not in lesson.notes().lower().replace("(", " ").replace(",", " ").split()


@pytest.mark.parametrize("name", iso.lessons.NAMES)
def test_a_lesson_imports_only_what_a_user_may(name):
    public = {"isoloss": set(iso.__all__), "isoloss.draw": set(iso.draw.__all__)}
    for node in ast.walk(ast.parse(iso.lessons.source(name))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("isoloss.") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("isoloss")):
            assert {alias.name for alias in node.names} <= public.get(node.module, set())
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_") or node.attr.endswith("__")
