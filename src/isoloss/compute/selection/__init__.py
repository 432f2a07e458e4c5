"""Model selection: splits, cross-validation, early stopping, a final score, and bias against variance."""

from isoloss.compute.selection.resampling import BiasVariance, bias_variance, refit
from isoloss.compute.selection.scores import EarlyStop, Score, early_stopping, error, final_score, predict
from isoloss.compute.selection.splits import Split, bootstrap, folds, split
from isoloss.compute.selection.validation import CrossValidation, cross_validate

__all__ = [
    "BiasVariance",
    "CrossValidation",
    "EarlyStop",
    "Score",
    "Split",
    "bias_variance",
    "bootstrap",
    "cross_validate",
    "early_stopping",
    "error",
    "final_score",
    "folds",
    "predict",
    "refit",
    "split",
]
