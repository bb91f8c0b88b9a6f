"""The end of stage 3: check the jobs' work as a whole, account for losses, and write the outputs."""

import logging
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phonedist.kaldi import losses
from phonedist.kaldi.ark_writer import join_arks
from phonedist.kaldi.phones import pair_names
from phonedist.kaldi.tables import read_pairs, write_pairs
from phonedist.pipeline.extract import Request
from phonedist.runtime.errors import UserError, counted, listing
from phonedist.runtime.files import read_json, write_json, write_lines
from phonedist.runtime.step import Step
from phonedist.speech.plp_options import read_plp_options

log = logging.getLogger(__name__)


def merge(
    step: Step,
    request: Request,
    utterances: pl.DataFrame,
    index: dict[str, Any],
    shards: list[dict[str, Any]],
) -> None:
    measures = pl.concat(pl.read_ipc(step.scratch / f"{shard['first']}.measures") for shard in shards)
    table = utterances.select("utt", "spk", "feats").hstack(measures).with_row_index("number")
    width = _common_width(shards, table, request.data)
    usable = table.filter(pl.col("phone_frames") > 0)
    if len(usable):
        _check_times(usable, request.ali, index["frame_shift"])
    if dead := usable.filter(pl.col("dead_frames") > 0)["utt"].to_list():
        log.warning("phones lie on digital silence in %s. Make the features with dither", listing(dead))

    earlier = losses.read_losses(request.data)
    aligner = losses.read_losses(request.ali_folder)
    earlier |= {utt: aligner[utt] for utt in table.filter(pl.col("phone_frames") == 0)["utt"] if utt in aligner}
    losses.account(step.draft, step.out, _losses(table), earlier, usable["spk"].to_list(), request.max_lost)

    bands = read_pairs(request.data / "utt2band")
    narrow = pl.col("utt").replace_strict(bands, default=None) == "narrow" if bands else pl.lit(None, pl.Boolean)
    speakers = (
        table.with_columns(narrow=narrow)
        .group_by("spk", maintain_order=True)
        .agg(
            narrow_share=pl.col("narrow").mean(),
            first=pl.col("number").min(),
            stop=pl.col("number").max() + 1,
            utterances=(pl.col("phone_frames") > 0).sum(),
            seconds=pl.col("phone_frames").sum() * index["frame_shift"],
        )
    )
    speakers = speakers.filter(pl.col("utterances") > 0)
    speakers.write_ipc(step.draft / "aligned" / "speakers.arrow")
    write_json(step.draft / "aligned" / "index.json", index | {"width": width})
    brief = speakers.filter(pl.col("seconds") < request.min_speech).select("spk", "seconds").rows()
    write_pairs(step.draft / "spk2flag", {spk: f"too little speech ({seconds:.1f} s)" for spk, seconds in brief})
    if brief:
        log.info(
            "%s with too little speech to judge; see %s",
            counted(len(brief), "speaker"),
            step.out / "spk2flag",
        )

    for name in ("distances", "stats", "fluency"):
        parts = [(step.scratch / f"{shard['first']}.{name}", shard[name]) for shard in shards]
        join_arks(parts, step.draft / f"{name}.ark", step.out)
    phones, fluency = index["phones"], shards[0]["fluency_names"]
    write_lines(step.draft / "phones.txt", phones)
    write_lines(step.draft / "pairs.txt", pair_names(phones))
    write_lines(step.draft / "fluency.txt", fluency)
    audio = _how_made(request.data, width)
    recipe = {"phones": phones, "fluency": fluency, "min_frames": request.min_frames, "width": width}
    recipe |= {name: index[name] for name in ("frame_shift", "words_from")}
    write_json(
        step.draft / "recipe.json",
        recipe | {"audio": audio, "our_aligner": (request.ali_folder / "guessed").exists()},
    )


def _how_made(data: Path, width: int) -> dict[str, Any]:
    """What stage 1 noted or, for Kaldi's own features, the user's conf/plp.conf if it fits them."""
    if (data / "audio.json").exists():
        return dict(read_json(data / "audio.json"))
    with suppress(UserError):
        if not Path("conf/phones/cmu39.txt").exists():  # then it is the recipe's own conf/, which says nothing of them
            options = read_plp_options(Path("conf/plp.conf"))
            return {"plp": asdict(options)} if options.num_ceps == width else {}
    return {}


def _common_width(shards: list[dict[str, Any]], table: pl.DataFrame, data: Path) -> int:
    """Each job checks its own utterances; this compares the jobs."""
    filled = [shard for shard in shards if shard["width"]]
    for shard in filled:
        if shard["width"] != filled[0]["width"]:
            name = table[shard["first"] :].filter(pl.col("frames") > 0)["utt"][0]
            raise UserError(
                f"{data}/feats.scp: '{name}' has {shard['width']} columns, not {filled[0]['width']}. "
                "Use one kind of features."
            )
    return int(filled[0]["width"]) if filled else 0


def _check_times(table: pl.DataFrame, ali: Path, shift: float) -> None:
    """Refuse an alignment that stops well short of the features, or words that do not match the phones."""
    frames, ends = table["frames"].to_numpy(), table["last_frame"].to_numpy()
    factors = np.round(frames / ends)
    subsampled = (factors >= 2) & (np.abs(frames / np.maximum(factors, 1) - ends) <= 1.5)
    stops_early = (table["ends_silent"].to_numpy() > 0) & (ends < 0.9 * frames - 3)
    if (subsampled | stops_early).mean() > 0.5 or (len(table) >= 3 and (ends < 0.52 * frames).all()):
        k = int(np.argsort(ends / frames)[len(ends) // 2])
        raise UserError(
            f"{ali} stops short of the features: '{table['utt'][k]}' ends at {ends[k] * shift:.2f} s of "
            f"{frames[k] * shift:.2f} s. A chain model's frame shift is 0.03: pass its alignment dir, or make "
            f"the CTM with ali-to-phones --frame-shift={max(factors[k], 1) * shift:g}. Else check --frame-shift."
        )
    if not 0.6 < table["word_frames"].to_numpy().sum() / table["speech_frames"].to_numpy().sum() < 1.6:
        raise UserError(f"the words beside {ali} do not cover its phones. Make word.ctm again, or remove it.")


def _losses(table: pl.DataFrame) -> losses.Losses:
    reason = (
        pl.when(pl.col("feats").is_null())
        .then(pl.lit("not in feats.scp"))
        .when(pl.col("frames") == 0)
        .then(pl.lit("no frames"))
        .when(pl.col("last_frame") == 0)
        .then(pl.lit("not aligned"))
        .otherwise(pl.lit("no speech in its alignment"))
    )
    rows = table.filter(pl.col("phone_frames") == 0).select("utt", "spk", reason).rows()
    return {utt: (spk, why) for utt, spk, why in rows}
