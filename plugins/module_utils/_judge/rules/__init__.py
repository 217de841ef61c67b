# SPDX-License-Identifier: GPL-3.0-or-later
"""The rules, in one file for each subject.

A rule is a pure function from a `View` to `Cause` objects. `@rule` declares it, and says whether it applies before an
install, on a running cluster, or both. The file's `CODES` gives each finding code its line in docs/findings.md:

    CODES = {"job-suspended": "A Job is suspended, so it never runs."}

    @rule(BEFORE_INSTALL, ON_CLUSTER)
    def suspended_jobs(view: View) -> Iterator[Cause]:
        for job in view.judged("Job"):
            if dig(job, "spec", "suspend"):
                yield Cause("job-suspended", job, f"{title(job)} is suspended.", "Remove spec.suspend.")

A new file is also named in `table.py`. A code is declared once, and any rule may raise it. Run `make docs`, and write
a test that raises the code. A few files have no `@rule`: they explain one case for a rule in another file.
"""
