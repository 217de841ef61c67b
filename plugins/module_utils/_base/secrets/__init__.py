# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts of the one masker, `redact.Redactor`. All masking goes through that class.

A secret is recognised in three ways. `sources` says which values of an object are secret, and `search` finds those
values in text, also when they are encoded or cut. `forms` finds credentials that nobody told us about, by how they are
written. `vocabulary` is for a pod whose Secrets cannot be read: it keeps the words that are known to be harmless, and
no others.
"""

MASK = "[redacted]"
