---
ancestor: null
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: >-
        The first release: throwaway clusters, chart verification, scenarios, root-cause diagnosis, reports,
        and an operator scaffold.
  1.1.0:
    release_date: "2026-12-25"
    changes:
      release_summary: Whole chart repositories in CI, and clusters on inventory hosts.
      minor_changes:
        - The playbook and role ``charts``, with the modules ``charts_verify`` and ``charts_report``.
        - The provider ``hosts`` of ``cluster_setup``, and the inventory plugin ``eggo``.
        - helm_verify - with the stages ``test`` and ``upgrade``, the chart's tests also run after the upgrade.
  1.2.0:
    release_date: "2026-12-31"
    changes:
      release_summary: >-
        A pass now means shown to work: Services are connected to, CronJobs are run, and an unreadable status is not ready.
        Nothing that a run did not create is lost. The new stage ``explore`` finds the faults that other values show.
        ``operator_verify`` proves any operator from a sample, and the scaffold writes stateful ones.
      breaking_changes:
        - >-
          A hook or test that has the name of an existing object now fails its stage with ``hook-replaces-object`` before
          Helm runs, instead of destroying the object. Rename the hook or delete the object; for a release that stays, waive
          that code to allow the replacement.
        - >-
          A scenario's clean-up now restores each object that a step changed or deleted and that the scenario did not create,
          also with ``keep`` and after a kill. Add ``restore: false`` to a step whose change must stay.
        - >-
          A scenario step refuses to delete someone else's PersistentVolumeClaim, PersistentVolume, VolumeSnapshot, Job,
          namespace or CRD, except those of a trial's throwaway release. Add ``restore: false`` to the step to allow it.
        - >-
          A connection variable that names a cluster or its credentials (such as ``cluster_setup_context``) is refused unless
          ``cluster_setup_provider`` is ``existing``. It was ignored, and a new cluster was used. Set the provider, or remove
          the variable.
        - >-
          ``trial``, ``charts``, ``operator_build`` and the ``diagnose`` playbook refuse connection variables of different
          roles that contradict each other. Keep one of them.
        - >-
          A task's ``kubeconfig`` or ``context`` wins over ``K8S_AUTH_HOST``, and a role's also over a ``host`` in
          ``module_defaults``. To keep both, give ``host`` beside it.
        - >-
          ``conclude`` fails on the result of a task that failed, was skipped or was unreachable, and on a result with no
          verdict; for a loop it takes the worst item. Give ``conclude`` the same ``when`` as a task that may be skipped.
        - >-
          The Molecule playbook ``create`` refuses to run while ``K8S_AUTH_KUBECONFIG`` or ``K8S_AUTH_HOST`` is set, because
          converge would use that cluster. Unset them.
        - >-
          ``down`` (``state: absent``) leaves a cluster that another run is using, or a running throwaway whose controller is
          another machine, and warns. Set ``force`` (``cluster_setup_force``) to remove it at once.
        - >-
          k8s_diagnose - some faults that had the code ``container-crashes``, ``probe-failing`` or ``probe-kills`` now have
          ``volume-full``, ``data-incompatible``, ``held-by-other-pod``, ``credentials-rejected`` or
          ``password-newer-than-data``, and may be reported at the PersistentVolumeClaim or Secret. Update waivers for those
          faults.
        - >-
          With a ``ct.yaml``, faults that yamllint, the chart schema, ``helm lint`` on ``Chart.yaml`` or
          ``additional-commands`` find now fail a case, as they do in ``ct lint``. Install the programs that the commands
          need. Fix the chart, waive the finding, or set ``validate-yaml`` or ``validate-chart-schema`` to false.
        - >-
          A ``ct.yaml`` that asks for what is not done (``release-name``, or a Helm flag that is not passed on) makes the
          run ``incomplete``. So do maintainers that cannot be looked up under ``validate-maintainers``. Remove the key, or
          set ``charts_allow_incomplete``.
        - >-
          ``operator_build`` runs the checks of ``operator_verify`` by default, on ``config/samples`` or
          ``operator_build_samples``. A run takes longer, deletes the operator's pod once, and fails for an operator with
          one of those faults. Fix or waive the findings, or set ``operator_build_verify: false``.
        - >-
          After the scaffold updates a project, an operator that owns Secrets watches only those with the label
          ``app.kubernetes.io/managed-by: NAME``. Write them with ``children.Apply`` (Go) or ``self.kube.apply`` (Python),
          or add the label in your code and to the Secrets that exist.
        - >-
          After the scaffold updates a project, its chart grants a Role in each of ``watchNamespaces`` instead of a
          ClusterRole. Those namespaces must exist. If your code reads other namespaces, set the chart's value
          ``rbac.clusterWide``.
        - >-
          After the scaffold updates a project, a kind whose versions have different fields has a conversion webhook. Its
          other versions can then be read only while the operator runs, and ``config/default`` needs cert-manager. To do
          without the webhook, give the versions the same fields, or remove the old version.
        - >-
          After the scaffold updates a project, the text of a field in ``from_spec`` reaches its environment variable
          unchanged. Kubernetes used to expand ``$(NAME)`` and ``$$`` in it. To combine variables, add one whose ``value``
          holds ``$(NAME)``.
        - >-
          After the scaffold updates a Python project, ``runtime/manifests.py`` is ``hack/manifests.py``, and
          ``runtime/telemetry.py`` is part of ``server.py`` and ``controller.py``. If you edited either file, the update
          stops and names it: move it away, update, and make the edit in the new place. In scripts of your own, run ``python
          -m hack.manifests``.
        - >-
          With ``operator_build_deploy: false``, a good build has the verdict ``incomplete``, because no cluster has tried
          the operator. The play still passes. If you compare the verdict with ``passed``, check that it is not ``failed``
          instead.
        - >-
          After the scaffold updates a Python project whose kinds are all namespaced, kopf posts its events, and its role
          allows ``events`` of the core group instead of ``events.k8s.io``. If you grant its permissions outside the chart,
          change that rule.
        - >-
          helm_verify - ``atomic`` also uninstalls a first install that fails, as Helm does, unless it has adopted existing
          objects. To keep such a release, use ``rollback_on_failure``, of which ``atomic`` was an alias.
        - >-
          A role refuses a variable that is named after an alias of a module's option, such as
          ``chart_install_kube_context``. It was ignored. Use the name that the message gives, or remove the variable.
      security_fixes:
        - >-
          report.md puts mentions, issue references, links and quick actions from charts and logs in code, so that a forge
          does not act on them.
        - >-
          The unit tests of a generated Python operator no longer reach the current cluster. Run the scaffold again to update
          an existing project. ``operator_image`` runs all unit tests without a kubeconfig.
        - >-
          Bearer tokens, URL passwords, private keys and ``password=`` settings are masked in all quoted text, including the
          logs of Helm tests and the API server's refusals.
        - >-
          A known secret is also masked inside longer text, in base64 at any offset, in URL, JSON and Go quoting, and where a
          log was cut through it.
        - >-
          When a pod's Secrets cannot be read, its log, termination message and probe output are quoted with common words and
          names only. A password made of letters could get through.
        - >-
          Values under keys such as ``password`` are masked even when they are not vaulted, and a later run masks a release's
          vaulted values without the vault password.
        - >-
          Client keys, kubeconfigs and registry logins are no longer written to temporary files on Linux. A killed run left
          the client key on disk.
        - >-
          Variables from a wholly vaulted file, such as ``group_vars/all/vault.yml``, are masked. Only ``!vault`` strings
          were.
        - >-
          Modules get their arguments on standard input, so an interrupted run leaves no temporary file with decrypted
          values. A repository's client key for a bastion, and a vaulted eggo file, are no longer written to disk.
        - >-
          Tasks refuse to run with an ansible-core that does not let the collection recognise vaulted text or keep arguments
          out of syslog.
        - >-
          Commands for CI runners in a pod's text (``::error::``, ``##[error]``, ``##vso[``, ``##teamcity[``) are escaped in
          results and output, with any callback.
        - >-
          An unexpected exception gives a masked message, and not a traceback.
        - >-
          A proxy's password is no longer written to an embedded cluster's folder, and a vaulted eggo file is decrypted only
          in memory.
        - >-
          With the provider ``hosts``, the join token and kubeconfig that a killed run left in Ansible's temporary folder are
          removed by the next run.
        - >-
          The rules of preflight see only masked objects, and the API server's messages are masked before they are quoted. A
          webhook's private key is no longer written to disk for the handshake check.
      minor_changes:
        - >-
          The filter seatrial.k8s.health.
        - >-
          The report gives the git commit, a table of pods, the end of the log under a crash, the template line of a finding
          made after the install, and the author's notes (``trial_report_notes``).
        - >-
          The new stage, role and playbook ``explore`` (``make explore CHART=path``) try values that a chart's CI never
          renders. They report each fault with its smallest values and its line, write proven fixes to ``explore.patch``, and
          give branch coverage. They need no Docker, root or image.
        - >-
          A trial explores other values beside the install for at most 10 seconds, and reports the faults as warnings. With
          ``chart_install_fail_on=warning`` they fail the trial; ``trial_explore=false`` turns this off.
        - >-
          ``helm_verify`` returns ``not_covered``, and the report lists what was not tried and how long the pods were
          watched. "Risks" names the stages that looked.
        - >-
          The stage ``resilience``, for throwaway releases and only when named, replaces a pod of each workload, checks the
          data in its PersistentVolumeClaims, rolls workloads under a stream of connections, and applies the chart again.
        - >-
          Scenarios have the steps ``upgrade`` and ``rollback``. Such a scenario starts on the release of ``upgrade_from``,
          and several share one upgrade.
        - >-
          The upgrade stage warns of a volume that is mounted elsewhere or from another sub-path (``upgrade-moves-volume``),
          and says when data was not tried. The images stage also checks the images of ``upgrade_from``.
        - >-
          Each scenario step that ran returns its ``command`` and ``expected``, and the report shows them.
        - >-
          ``chart_install_state: rollback`` and ``state: rollback`` take a release back, to ``rollback_revision`` or the last
          deployed one. A failed upgrade gives the command to go back (``release-left-broken``), and a failed rollback always
          has the finding ``rollback-failed``.
        - >-
          ``seatrial.k8s.helm`` takes the place of ``kubernetes.core.helm``, with all its options and aliases.
          ``helm_verify`` and ``chart_install`` have those options too.
        - >-
          The upgrade stage warns when a variable, an argument or a ConfigMap names another data folder, such as a changed
          PGDATA.
        - >-
          An embedded cluster says when an image archive is for another platform or for none. docs/images.md shows how to
          make archives without Docker.
        - >-
          When a wait ends on a refused probe, the finding names the port or the loopback address on which the program really
          listens.
        - >-
          container-restarted quotes the error in the log, and upgrade-immutable-field names the field of a StatefulSet.
        - >-
          helm_verify takes ``scenarios`` and ``scenario_options``, and runs them as a stage between ``test`` and
          ``upgrade``. It also returns ``installed``, and ``changed`` for each stage.
        - >-
          A trial is one call of the pipeline and starts no other module on an existing cluster, so it is quicker. After it,
          ``chart_install_result`` holds all of the chart's stages, and a part that did not run has ``skipped: true``.
        - >-
          The uninstall of a throwaway release no longer waits out the grace period of pods that ignore SIGTERM.
        - >-
          ``k8s_scenario`` returns ``cleanup.restored`` and ``kinds`` for each scenario.
        - >-
          Modules start faster, because the ``kubernetes`` package is imported only for a kubeconfig with ``exec`` or
          ``auth-provider``.
        - >-
          The ``diagnose`` playbook takes every option of ``k8s_diagnose`` as a ``diagnose_`` variable.
        - >-
          ``kind_node_image`` and ``operator_scaffold`` return ``verdict``.
        - >-
          A task on the controller starts faster, and falls back on ordinary module execution when its interpreter cannot
          import the installed collection.
        - >-
          ``requirements.txt`` declares Jinja2 and websocket-client. Only downloads from conda-forge need py-rattler.
        - >-
          The kind node image from packages has a new tag and is built once more. It adapts to a new address after a restart.
        - >-
          Each node in a cluster's result has ``os_image``, with every provider.
        - >-
          Custom resources are checked against ``allOf``, ``anyOf``, ``oneOf`` and ``not`` of a CRD that is not installed
          yet.
        - >-
          The summaries and fixes of findings use Kubernetes' own terms. Their codes are unchanged.
        - >-
          Diagnosis follows references between custom resources (owners, ``*Ref`` fields, names in a status) to one root
          cause, also across namespaces, and names a near miss of another kind or scope (new code ``reference-missing``).
        - >-
          Diagnosis explains Gateway API routes that a listener refuses, Ingresses that no controller takes, and
          PersistentVolumeClaims whose snapshot or CSI driver is broken.
        - >-
          Preflight warns of a number that a template prints with an exponent (``number-with-exponent``), and of an init
          container that waits for the work of a post-install hook.
        - >-
          The option ``custom_health`` (modules, roles, ``ci/seatrial.yaml`` and the filter ``health``) declares how to read
          a kind of custom resource, and a CRD's printer columns are used where they can be read.
        - >-
          k8s_diagnose - a crash finding names the argument, variable, ConfigMap key or volume that supplies what the log
          names, and has the log's tail as evidence with the source ``log-tail``.
        - >-
          k8s_diagnose - an error in a workload names what changed and when, from its ReplicaSets, ControllerRevisions,
          ConfigMaps, Secrets and Helm history.
        - >-
          The repository is a GitHub Action, and ``examples/gitlab/charts.yml`` is a job for GitLab.
        - >-
          A ``ci/seatrial.yaml`` at a repository's root gives prerequisites, waivers and skipped cases for all its charts.
        - >-
          charts passes ``--post-renderer``, ``--no-hooks``, ``--skip-crds``, ``--skip-schema-validation`` and
          ``--take-ownership`` from ``ct.yaml`` on to Helm.
        - >-
          ``cluster_setup_addons`` installs the monitoring and Gateway API CRDs, cert-manager, a metrics server and an
          ingress controller, at pinned versions and cached for offline use. A finding about something missing names the
          add-on.
        - >-
          On ``embedded``, ``kind`` and ``hosts``, a LoadBalancer Service gets an address that works inside the cluster.
        - >-
          kind and operator images work with Podman. With a ``tcp://`` engine, the kubeconfig leads to that host.
        - >-
          kind offers Kubernetes 1.32 to 1.37, and loads images into node images with a newer containerd.
        - >-
          A cluster that cannot run pods says at once what a trial still does, and which command gives a full result.
        - >-
          The archive passes ``galaxy-importer``. ``make package`` takes the address that Galaxy requires from
          ``REPOSITORY``.
        - >-
          k8s_diagnose traces crashes to values from ConfigMaps, volumes that hide a program, unresolved variable references
          and awaited objects.
        - >-
          A folder in ``scenarios`` now also stands for the Chainsaw and kuttl tests below it, which were passed over. Name
          the scenario files to leave them out.
        - >-
          k8s_scenario - ``expect`` takes a manifest file, whose objects must exist with at least its fields.
        - >-
          k8s_scenario - the step ``run`` runs a command on the task's host, with a kubeconfig that holds only the cluster
          under trial.
        - >-
          k8s_scenario - the step ``include`` takes the ``shared_steps`` of another file, with variables of its own.
        - >-
          k8s_scenario - a list that does not match is explained by its nearest element.
        - >-
          A trial runs the checks of ``operator_verify``, as the stage ``operator``, when it is given ``trial_samples``. So
          does ``charts`` for a chart with ``ci/samples/`` or ``ci/NAME-samples/``, and ``helm_verify`` with ``samples``.
          Their options are in ``chart_install_operator_options`` or ``operator_options``.
        - >-
          With samples and ``upgrade_from``, resources that the earlier operator made must keep their fields and still be
          reconciled after the upgrade.
        - >-
          The ``embedded`` and ``kind`` clusters keep an audit log of the requests of ServiceAccounts, without any content.
          ``operator_verify`` reads from it the verbs that an operator's roles allow and that it never used.
        - >-
          operator_scaffold - the field types ``quantity``, ``duration``, ``int-or-string``, ``ResourceRequirements``,
          ``Toleration``, ``SecretKeySelector``, ``ConfigMapKeySelector`` and ``LocalObjectReference``, and ``reference``
          for another declared kind, which is watched and waited for.
        - >-
          Generated operators can apply and delete children, ask for a later reconcile, and have a finalizer hook
          (``finalizer: true``). The fake cluster of a Python project answers all of lightkube's client.
        - >-
          operator_build - updates a project first if its ``operator.yml`` was edited.
        - >-
          A generated Makefile takes ``IMG``, ``VERSION`` and ``IMAGE_TAG_BASE``. ``IMAGE`` and ``TAG`` still work.
        - >-
          A generated Python project has only those parts of its runtime that the declaration uses.
      bugfixes:
        - >-
          A container without probes that crashes right after its start no longer passes the health stage. Unless it accepts
          a connection for a Service, it must stay up for 5 s, which a trial of such a chart now waits for.
        - A scenario no longer fails because a webhook's Service has not yet followed its new pod.
        - >-
          A custom resource whose status reports a failure is not ready, and one whose status cannot be read is unknown.
          ``ready`` waits for the address of a LoadBalancer Service or an Ingress.
        - >-
          The health stage connects to each TCP port of each Service, so a release whose program listens on another port or
          on loopback only no longer passes (``service-port-dead``, ``service-port-mismatch``, ``listens-on-loopback``). It
          uses ``pods/proxy``, and ``pods/exec`` or ``pods/portforward`` to name the cause. Waive a port that is idle on
          purpose.
        - >-
          The ``http`` step to a Service fails when the program listens only on loopback.
        - >-
          On a throwaway release, the health stage runs each CronJob that is not suspended once, so one that always fails no
          longer passes. The Job does the CronJob's real work; set ``suspend`` in the trial's values to prevent it.
        - >-
          A release that stays is checked for drift. Each edited field is reported with its field manager, also in ``--diff``
          (``release-drift``). It fails the run where it stops the service or the next upgrade. ``drift: repair`` restores
          the declared state, and ``drift: ignore`` turns the check off.
        - >-
          The retry of a failed upgrade stops at a pod that is already crashing, and does not wait for the time-out.
        - >-
          An existing release of the same chart no longer draws ``helm-name-in-use``.
        - >-
          Runs at the same time no longer share a release. They take turns through a Lease in the release's namespace, also
          from different machines, and a trial fails if someone else changes its release.
        - >-
          In a trial, ``fail_on`` and ``allow_incomplete`` of chart_install and of scenario_verify apply only to that role's
          own part, and never forgive bad input. Set ``trial_allow_incomplete`` or ``trial_fail`` for the whole trial.
        - >-
          An interrupted or killed run of trial, charts or operator_build leaves a report that says so, and no longer the
          verdict of the run before.
        - >-
          A report folder that cannot be written is refused before any work. If writing fails at the end, the findings are
          still printed.
        - >-
          An unexpected error in a stage no longer loses the uninstall or the result.
        - >-
          In charts, a container that crashed fails its case under any load, and a case that is tried again keeps the first
          try's findings in its report.
        - >-
          An operator project on which no scenario tried a custom resource is ``incomplete``. Give it
          ``operator_build_scenarios``, or set ``operator_build_allow_incomplete``.
        - >-
          A trial no longer removes a cluster that an earlier task of the play started with ``lifetime: run``, and
          operator_build no longer keeps its release because an earlier trial of the play used the same cluster.
        - >-
          With ``charts_keep`` and one namespace for all cases, that namespace is kept too.
        - >-
          A throwaway release no longer adopts an existing object or PersistentVolumeClaim, and the retry of a failed install
          no longer deletes objects that it adopted.
        - >-
          On Helm 4, an install no longer overwrites an existing CRD from ``crds/``.
        - >-
          A Namespace or a CRD that holds objects of others stays after an uninstall, an upgrade or a rollback, also when it
          is in the chart's templates. The new warning ``left-for-others`` names the objects.
        - >-
          A kept trial release that ``chart_install``, ``helm upgrade`` or ``helm rollback`` has taken over is a lasting
          release, with its prerequisites.
        - >-
          A Job that failed and removed itself through ``ttlSecondsAfterFinished`` fails the release, with its log. On Helm
          4, one that completed no longer makes the install time out.
        - >-
          An object that Helm leaves out because of an unknown ``helm.sh/hook`` value is the new error ``hook-unknown``.
        - >-
          The tests after a waived failing test now run, and a test that did not run is ``not_checked``.
        - >-
          A chart with a CRD and an object of that kind passes on Helm 4.
        - >-
          When Helm cannot create an object, that refusal is the finding, and not its effects.
        - >-
          A custom resource whose CRD declares a status that no controller writes is ``not_checked``.
        - >-
          A prerequisite release of someone else that is failed or pending fails the install, and one that the user has
          upgraded is no longer reset.
        - >-
          Restarts count during the tests of the upgrade stage, and also when the pod is deleted afterwards.
        - >-
          An install no longer times out on a LoadBalancer Service where the cluster assigns no addresses, or on a
          PersistentVolumeClaim that no pod mounts yet.
        - >-
          A namespace or CRD that a scenario created stays when it holds objects of others, and the finding
          ``scenario-object-kept`` says why.
        - >-
          ``logs`` with ``excludes``, and ``events`` with ``count: 0``, see the whole life of what they select, with
          restarted containers and pods deleted during the scenario. Where logs or events are gone, the scenario is
          ``incomplete``. ``since: start`` gives the earlier period.
        - >-
          ``ready`` with a ``count`` no longer passes on a status that it cannot read, and a step that cannot reach the
          cluster is ``incomplete``, not failed.
        - >-
          Values, manifests and all other YAML files are read as Helm and kubectl read them: ``22:22`` is text, ``1234e100``
          is a number, an anchor may be defined twice, and a merge overrides the keys before it.
        - >-
          A scenario's commands and expected text are taken as typed, so ``0755``, ``1.10`` and ``yes`` are no longer
          changed.
        - >-
          A YAML file whose aliases repeat more than 16 MiB of text is refused at once, with its name and line.
        - >-
          Preflight refuses a CRD that would drop a field of existing custom resources, with the finding
          ``crd-drops-live-fields``.
        - >-
          When another version of a kind becomes the stored one, ``operator_scaffold`` moves the reconciler, the webhooks,
          their tests and the scenarios with your edits.
        - >-
          A generated scenario scales within simple CEL rules. A step that it must leave out is a warning and is listed in
          the new scenario key ``not_covered``.
        - >-
          A pause of the API server of up to 60 s is ridden out, also by Helm. A cluster that stays away is not reported as a
          fault of the chart.
        - >-
          With several hosts, or several uses of a role, the verdict that ``set_stats`` publishes is the worst.
        - >-
          ``chart_install``, ``scenario_verify`` and the ``diagnose`` playbook use the connection variables of
          ``cluster_setup`` when that role has not run. They used the current context.
        - >-
          ``cluster_setup_impersonate_user`` and the like apply to a cluster that ``cluster_setup`` creates.
        - >-
          A kept cluster that has stopped (a reboot, a killed supervisor, a stopped kind node or private engine) is started
          again with its data, and ``k8s_cluster`` returns ``restarted``. It is replaced only with ``replace``, and a failed
          restart removes nothing.
        - >-
          Runs at the same time no longer remove or replace each other's throwaway cluster, locally or through a bastion. A
          run that was given ``seatrial-2`` goes on meaning that cluster by the default name.
        - >-
          ``up`` on another run's throwaway cluster makes it a kept one, so that it no longer disappears when that run ends.
        - >-
          With the provider ``hosts``, a trial leaves the cluster that it built if another run has used it since
          (``host-cluster-in-use``), two runs no longer build on one host at the same time, and ``down`` names the nodes that
          are missing from the inventory.
        - >-
          ``images`` (``cluster_setup_images``) no longer fails under ``--check`` when an earlier task would build the image.
        - >-
          ``k8s_cluster`` warns about connection options that a cluster of ours does not use, and about settings that have no
          effect on an existing cluster.
        - >-
          An embedded cluster pulls images through a proxy on the host's loopback address.
        - >-
          preflight reports every refusal of an update (a policy, a webhook, an invalid field), and sends the update as Helm
          3 or Helm 4 would. A policy that only concerns creation no longer fails an upgrade.
        - >-
          On Helm 4, a conflict with another field manager that will stop the upgrade is the error ``field-conflict`` in
          preflight, unless ``force_conflicts`` is set.
        - >-
          Before an install, a guess from a command line or a ``containerPort`` is a warning and no longer skips the install.
          On a running pod, a doubtful Service port is tried with one port-forward connection before it is an error.
        - >-
          A sidecar's listen address, and a port that a program dials, are no longer taken for the port that the main program
          listens on.
        - >-
          What a StatefulSet, cert-manager, an operator, a hook Job or a node autoscaler will create is no longer an error
          before the install. That includes pull secrets.
        - >-
          Refusals for a namespace that does not exist yet name that namespace, and not ``kube-public``.
        - >-
          The check of the next upgrade also answers a ``lookup`` whose kind is computed, so random values behind it are
          found.
        - >-
          When no install follows, preflight lists under ``not_checked`` the CEL rules of CRDs, and the webhooks and policies
          of prerequisites, that are not installed yet. Such a run is ``incomplete``.
        - >-
          k8s_diagnose reports a custom resource whose status says that it failed, and lists one whose status it cannot read
          in not_checked; both could pass before.
        - >-
          k8s_diagnose with release_name also diagnoses the release's cluster-scoped custom resources.
        - >-
          k8s_diagnose no longer passes a label_selector that matches nothing, or a Pending PersistentVolumeClaim whose
          events have expired.
        - >-
          Diagnosis no longer raises an error for an init container that names a port while it migrates, a Job's second
          worker container, a slow CronJob run that makes progress, or an operator that runs outside the cluster and adds
          finalizers.
        - >-
          Diagnosis no longer blames a NetworkPolicy for a request that was answered, the scheduler for a pod that waits for
          its volume, or Windows line endings for a progress bar in a log.
        - >-
          k8s_diagnose with error reports a refused object in place of the Service that it left empty, and keeps the
          message's finding when the cluster has one of the same code about another object.
        - >-
          A standby replica that waits for a Lease is no longer reported by diagnosis, and one missing CRD is one finding.
        - >-
          A host name that misses a subchart's Service gets that Service as its suggestion.
        - >-
          k8s_diagnose - a harmless complaint in a log no longer outranks the fatal line. "Could not resolve placeholder",
          FileNotFoundError and ModuleNotFoundError are no longer read as DNS failures.
        - >-
          The PersistentVolumeClaims and kept objects of a kept trial release stay after a plain ``helm uninstall``; the next
          trial no longer removes them.
        - >-
          A trial no longer removes a prerequisite while another trial uses it, or after a lasting release has come to need
          it.
        - >-
          With another network plugin, removing a ``hosts`` cluster leaves the files that were added to the CNI folders after
          the node joined. A cluster built by an earlier release leaves its plugin's files too.
        - >-
          An object of a prerequisite that a trial cannot remove is listed in ``not_checked``.
        - >-
          When container restarts cannot be read after the tests and scenarios, the ``health`` stage is ``incomplete``.
        - >-
          A trial whose chart is given in a near miss such as ``trial_chart_ref`` or ``chart_install_chart`` is refused; it
          used to run the example chart.
        - >-
          A release on a cluster that is not ours is never installed with ``--no-hooks`` because the cluster has no nodes,
          and an autoscaler gets time to add one.
        - >-
          Proxies are chosen as kubectl chooses them, with CIDRs and ``*.`` in ``NO_PROXY``, passwords and SOCKS (with PySocks). Older CAs
          work on Python 3.13 and later.
        - >-
          A registry that answers 429 or 5xx is asked again, and then with the user's login. A pod that runs an image closes
          that image's gap.
        - >-
          A token service that times out is no longer reported as bad credentials, nor an unreachable chart repository as a
          fault in ``Chart.yaml``.
        - >-
          The health stage and the ``ready`` step accept a standby replica that waits for a Lease.
        - >-
          ``make`` repairs a ``.venv`` that an older or removed Python left.
        - >-
          A program that has no build for the platform is no longer reported as a network fault.
        - >-
          The releases 32.0.0 and 36.0.0 of the ``kubernetes`` package, which break exec plugins and tokens, are excluded.
        - >-
          Dependencies are built with Helm before 3.17, which has no ``--plain-http`` for them.
        - >-
          With dnf, the provider ``hosts`` installs from the official repository and from Fedora's versioned packages, and
          adds conntrack.
        - >-
          In a privileged container on cgroup v2, ``embedded`` first moves the processes out of the top cgroup.
        - >-
          The example workflows work on pull requests from forks.
        - >-
          k8s_scenario - ``http`` takes a port in its target, as in ``svc/r:6379``. A port in another step's target, an IP
          address or DNS name as the target, and an answer that is not HTTP now fail at once, instead of at the time-out.
        - >-
          k8s_scenario - ``http`` reaches a program that listens only on its pod's address.
        - >-
          A host to which a registry redirects a blob can no longer get the registry's password by naming itself as the
          token service.
        - >-
          A generated operator no longer reports ``Available`` after an error while none of the resource's pods is ready.
        - >-
          An ``http`` step no longer breaks the next connection to the API server.
        - >-
          A container that crashes until its database or migration is ready gets another try before it ends the wait.
        - >-
          A prerequisite that several kept trials use is removed with the last of them.
        - >-
          A cluster that does not answer gives the verdict ``incomplete``, also before the first stage. The task fails, even
          with ``allow_incomplete``.
        - >-
          The next trial takes over and removes the cluster that an interrupted trial left on ``hosts``.
        - >-
          A module that is killed leaves no copy of the controller's charts on its host.
        - >-
          A playbook that is given a wrong variable replaces the last run's report.
        - >-
          An upgrade or a rollback no longer deletes an object that has moved to another release.
        - >-
          A CRD stays after an uninstall if a later release has it in its ``crds/`` folder.
        - >-
          Secrets are masked in upper case too.
        - >-
          A bare Pod that fails after it was ready fails the health stage.
        - >-
          A subchart that ``Chart.yaml`` does not list is a lint warning, since it does not stop an install.
        - >-
          operator_scaffold - a field that is ``immutable`` in the stored version can no longer be changed through another
          version.
        - >-
          k8s_scenario - no clean-up deletes an existing object that an operator has adopted, or lets the operator's
          finalizer do so.
        - >-
          k8s_scenario - a variable that is left empty gives empty text, and not the word ``null``.
        - >-
          charts - a host with a wrong variable fails the summary. It was left out, and the summary could pass.
        - >-
          The playbooks do not quote the value of a wrong variable in their error.
        - >-
          A pod that an earlier ``helm test`` or an earlier revision's hook has left no longer fails a sound upgrade.
        - >-
          An install waits for the default ServiceAccount of a namespace that it creates, and for a new CRD to appear in
          discovery. On a busy cluster, a hook Pod or a custom resource could be refused.
        - >-
          A chart's failed test is always reported as ``test-failed``, so that its waiver applies, even if Helm is slow to
          see it.
        - >-
          The clean-up of a trial no longer leaves a pod that a ReplicaSet created just before it was deleted.
        - >-
          k8s_cluster - check mode no longer lists a cluster that another run is still creating as a leftover.
        - >-
          k8s_diagnose - a node that stalls for a few seconds no longer makes a closed port look open, which hid a wrong
          ``targetPort``.
        - >-
          k8s_scenario - a dependent of a deleted object is no longer lost when clean-up is quicker than the garbage
          collector.
        - >-
          k8s_scenario - ``ready`` no longer passes on a container without probes that exits within a second of its start,
          or that has exited while its pod's status lags.
        - >-
          k8s_diagnose - a container without probes that crashes right after its start is no longer called healthy. If nothing
          else is broken, the diagnosis waits until such containers are 5 s old.
        - >-
          k8s_scenario - ``excludes`` no longer takes the log of a container's next run for that of an earlier one.
        - >-
          operator_verify - ``converges`` no longer passes on a child whose container has exited while its pod's status
          lags.
        - >-
          A wait that runs out just after a pause of the API server is now extended too.
      major_changes:
        - >-
          An entry of ``scenarios`` may be a Chainsaw or kuttl suite, unchanged. The real tool runs it against the cluster
          under trial only, each test is a case in the reports, and a failed test is diagnosed before its objects are
          removed. The tool comes from ``PATH``, or is built from its makers' Go module (Chainsaw 0.2.15, kuttl 0.26.0).
        - >-
          The new module ``operator_verify`` proves any operator from sample resources alone. It checks that the operator
          converges, is quiet when idle, works with only the required fields, follows the spec, restores its children, tells
          the truth about readiness, recovers from a bad value, survives a restart, and cleans up. It works on copies of the
          samples, and its findings come with a scenario to keep. See ``docs/operator-verify.md``.
        - >-
          operator_scaffold - stateful operators are a declaration too, in Go and in Python. A ``workload`` can be a
          StatefulSet or a Job, with volumes, configuration files, generated Secrets, several ports, probes and a disruption
          budget. Data outlives the resource unless ``retention`` says otherwise. ``examples/redis`` is such an operator.
        - >-
          operator_scaffold - versions whose fields differ get a conversion webhook, with ``renamed_from``, a marked place
          for code, and round-trip tests. The operator moves stored objects to the new version.
        - >-
          A scaffolded project holds its declaration in ``operator.yml``, a GitHub workflow, and an OLM bundle with the
          targets ``bundle``, ``bundle-build`` and ``bundle-push``. New are the module ``operator_bundle``, and the playbook
          ``scaffold``, which ``make update`` runs.
