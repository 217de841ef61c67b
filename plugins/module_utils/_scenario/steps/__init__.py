# SPDX-License-Identifier: GPL-3.0-or-later
"""One function for each action. It returns an Observation, and raises NotCheckable if it can neither pass nor fail."""
