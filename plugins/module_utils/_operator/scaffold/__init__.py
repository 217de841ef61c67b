# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing an operator project from a declaration, and updating it later.

On the controller, `declaration` checks the options and gives a `model.Project`, and `layout` lists its files. Code
comes from plugin_utils/operator_templates, and CRDs and scenarios come from `manifests` and `scenarios`. On the
task's host, `update` merges that text with the user's edits. The base of the merge is the text that was generated last
time, which `state` keeps in the project. The whole update is planned before any file is written.
"""
