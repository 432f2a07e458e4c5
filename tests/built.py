"""Lessons are slow to compute, so the tests share one of each."""

import functools

import isoloss as iso

lesson = functools.cache(iso.lessons.build)
