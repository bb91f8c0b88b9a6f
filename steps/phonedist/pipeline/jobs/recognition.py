"""The recogniser's job of stage 2."""

from pathlib import Path

from phonedist.evaluation.error_rates import count_errors
from phonedist.pipeline.jobs.listening import each_usable
from phonedist.speech.audio import UnusableError
from phonedist.speech.lexicon import Lexicon
from phonedist.speech.recognizer import load_recognizer
from phonedist.speech.recordings import Listener, Utterance
from phonedist.speech.text import spoken_words


def recognize(todo: Path, model: str, rate: int) -> dict[str, dict[str, str]]:
    recognizer, listener, lexicon, errors = load_recognizer(model), Listener(rate), Lexicon(), {}

    def work(utterance: Utterance) -> str:
        words = spoken_words(recognizer(listener.for_models(utterance)))
        if reference := spoken_words(utterance["text"]):
            errors[utterance["utt"]] = " ".join(map(str, count_errors(reference, words, lexicon)))
        if not words:
            raise UnusableError("no speech was recognised")
        return " ".join(words)

    return {"text": dict(each_usable(todo, "recognising", work)), "errors": errors}
