# SPDX-License-Identifier: GPL-3.0-or-later
"""Reports, written on the controller.

`assemble` merges the results of tasks into the content of report.json, and every other file is made from that alone,
so a stored report can be drawn again. `outline` says what a page holds, as `blocks` of plain text. Markdown and HTML
each draw those blocks and do their own escaping, so nothing before them contains markup.
"""
