"""Kaldi's formats: tables, archives, alignments, data dirs and the phone inventory."""
