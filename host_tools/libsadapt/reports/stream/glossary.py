"""The words and colours of a run's report."""

from libsadapt.reports.page import Table
from libsadapt.reports.stream.run import ADAPTED, DEPLOYED, FROZEN, Run

MODELS = {
    ADAPTED: "the model as it adapts to the spectra, without their labels. Blue in the plots",
    FROZEN: "the model as it was trained, generation 0, on the same spectra. Orange in the plots",
    DEPLOYED: "the model as it stood on the device at each answer. Blue in the plots",
}
WORDS = {
    "generation": "a numbered state of the model. Each accepted adaptation makes a new one",
    "drift": "a change in the instrument since training, which a drift correction undoes",
    "confidence": "the model's own probability for the material that it names",
    "novel": "unlike the training spectra, so that the answer may name the wrong material",
    "fault": "something wrong with the shot itself, such as no signal or a clipped line",
    "warning": "anything that speaks against an answer. An answer without one is fit to use",
}
STREAM_WORDS = {
    "chunk": "the spectra that are answered between two ordered adaptations",
    "LLTM": "labelled long-term memory: the training spectra that the device keeps",
    "USTM": "unlabelled short-term memory: the latest spectra, from which it adapts",
}


def glossary(run: Run) -> Table:
    """Those that this run's page uses."""
    words = {model: MODELS[model] for model in run.models} | WORDS
    return Table("", (), list((words if DEPLOYED in run.models else words | STREAM_WORDS).items()))
