"""The aligner's job of stage 2."""

from pathlib import Path

from phonedist.pipeline.jobs.listening import each_usable
from phonedist.speech.aligner import FRAMES_A_SECOND, Aligner, Span
from phonedist.speech.lexicon import Lexicon
from phonedist.speech.recordings import Listener, Utterance
from phonedist.speech.text import spoken_words


def align(todo: Path, rate: int, lexicon: Path | None) -> dict[str, str]:
    """Returns the pronunciations that had to be guessed."""
    aligner, listener = Aligner(Lexicon(lexicon)), Listener(rate)

    def work(utterance: Utterance) -> tuple[list[Span], list[Span]]:
        return aligner(listener.for_models(utterance), spoken_words(utterance["text"]))

    phone_path, word_path = todo.with_suffix(".phone"), todo.with_suffix(".word")
    with phone_path.open("w", encoding="utf-8") as phones, word_path.open("w", encoding="utf-8") as words:
        for utt, tiers in each_usable(todo, "aligning", work):
            for ctm, spans in zip((phones, words), tiers, strict=True):
                for symbol, start, frames, confidence in spans:
                    times = f"{start / FRAMES_A_SECOND:.2f} {frames / FRAMES_A_SECOND:.2f}"
                    ctm.write(f"{utt} 1 {times} {symbol} {confidence:.6f}\n")
    return aligner.lexicon.guessed
