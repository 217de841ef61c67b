# SPDX-License-Identifier: GPL-3.0-or-later
from ._ansible import plain, vaulted_strings

__all__ = ["plain", "vaulted_strings"]
