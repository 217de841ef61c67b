# SPDX-License-Identifier: GPL-3.0-or-later
"""The words that are known to be harmless. Where a pod's Secrets are not known, no other word of its log is quoted."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

# Vaulted files and Secrets hold these beside their passwords, and results cannot be read without them.
NEVER_SECRET = frozenset(
    """
    true false null none yes redacted always never onfailure ifnotpresent clusterip nodeport loadbalancer externalname
    readwriteonce readwritemany readonlymany rollingupdate statefulset daemonset replicaset configmap cronjob
    serviceaccount persistentvolumeclaim runtimedefault noschedule noexecute
    """.split()  # noqa: SIM905
)
# Default passwords and user names, which are also parts of ordinary paths and names.
COMMON_VALUES = frozenset(
    """
    postgres postgresql mariadb mongodb rabbitmq elastic elasticsearch grafana prometheus example standard production
    staging development
    """.split()  # noqa: SIM905
)
# The words of common error messages. It must hold those that the rules of the judge look for in logs.
_LOG_WORDS = frozenset(
    """
    a able abort about above accept access account acquire across action active add addr address after again against
    agent all allocate allow already also always amqp an and annotation another answer any api apimachinery app
    application applied apply apps are arg argument as assert at attach attempt attribute auth authenticate
    authentication authorization authorize available await back backend backoff backup bad base batch be became
    because been before begin being below between bin binary bind binding block body boot bootstrap both bound break
    broken broker bucket buffer bufio build busy but by byte ca cache call can cancel cannot capacity cause cc cert
    certificate change channel character check child class clean client close cluster cmd cobra code column com
    command commit complete condition conf config configmap configuration configure conflict connect connection
    contain container containerd content context continue controller coordination copy core corrupt could couldn count
    cpu crash crd create credential crit critical crt crypto curl current daemon data database db deadline debug
    decode default define degraded delete denied depend dependency deploy deployment deprecated desc destination
    detect device dial did didn dir direct directory disable disk dns do does doesn domain don done down download
    driver due dump duplicate during eacces each eaddrinuse eai echo econnrefused econnreset election else emerg empty
    enable encoding end endpoint enoent enotfound enough entry entrypoint env environment eof eperm erofs err errno
    error establish etc etcd etimedout event exceed exception exec executable execute exist existent exit expect
    expire external fail failure false fatal fault fetch field file filesystem filter find finish first flag fmt
    folder for forbidden format found free from frontend full function gateway gave get getaddrinfo getent github give
    given giving go goroutine got graceful group grpc had handle handler handshake has have head header health healthy
    healthz heap hibernating holder home hook host hostname html http httpd https id if ignore illegal image import in
    incorrect index inf info ingress init initial initialize input install instance instead insufficient interface
    internal interrupt into invalid io ip is isn isready issue it item its java job js json just k8s keep key kill
    kind klog known kube kubernetes label lang last later launch leader lease leave left length level lib library
    limit line list listen listener live liveness load local localhost lock log logger logging login logrus long
    lookup loop lost low main make malformed manage management manager many map match math max maximum may memory
    message metadata method metric migrate migration minimum mismatch missing mkdir mode module more most mount msg
    must name namespace nc ncat need net network never new newline next nil no node non none normal not notfound
    nothing notice notready now npm nslookup null number nxdomain object obtain occurred oci of off ok old on once one
    only oom open operation operator option or org os other out output over owner package panic panicked parameter
    parse pass passwd password path pause peer pending permission permitted persistentvolumeclaim php pid pipe pkg
    please pod pointer policy pool port post present primary probe problem proc process prof program protocol provide
    proxy pull put pvc py python query queue quit quota range rb rbac reach reachable read read-only readiness ready
    readyz reason receive recent reconcile reconciler recover reference reflect reflector refuse regexp register
    reject release reload remote remove replica replicaset reply request require reserved reset resolution resolve
    resource response restart result retries retrieve retry retrying return role root-owned route rpc rs rule run runc
    running runtime s save scaleddown schema scheme scope second secret secure see segmentation select selector send
    sent serve server service serviceaccount session set setting setup severity sh shard shell shim should shut
    shutdown shutting sig sigkill signal sigs sigterm since size skip skipping sleep slice so socket some sort source
    space spec specified specify sql src srv ssl stack stall start startup stat state statefulset status statuscode
    stderr stdout step still stop stopped stopping storage store strconv stream string succeed success successful
    successfully such support suspend svc sync syntax syscall system t table tail target task tcp tcpsvd telemetry
    telnet temporary terminate terminating test text than that the then there this thread through time timeout
    timestamp tls tmp to token too total trace traceback trailing translate tried tries true try ts txt type udp uid
    unable unauthorized unavailable undefined unexpected unhandled unhealthy unknown unreachable unrecognised
    unrecognized unset unsupported until up update upgrade upstream url usage use user username usr util v1 v1alpha1
    v1beta1 v2 valid validate validation value var variable verb verify version via volume wait want warn warning was
    watch we web webhook were wget when where which while will with within without won work worker would writable
    write wrong x509 yaml yet yml you your zap zero
    """.split()  # noqa: SIM905
)
_ENDINGS = ("", "s", "es", "d", "ed", "ing")
_WORD = re.compile(r"""[^\s\0"'`=,:;()\[\]{}<>/@\\|]+""")
_TIME_OR_WORD = re.compile(
    rf"(?P<time>\[redacted]|\x1b\[[\d;]*m|\d{{4}}[-/]\d\d[-/]\d\d(?:T[\d:.]+Z?)?|\d\d:\d\d:[\d.]+|\\[nt])|{_WORD.pattern}"
)
_SHORT_NUMBER = re.compile(r"[-v+#]?\d{1,3}(\.\d{1,3}){0,3}(%|[mnµ]?s|[mh]|[KMG]i?B?)?|[IWEF][01]\d[0-3]\d|\W{0,3}")
_BEFORE_A_PORT = re.compile(r"(\w:|\]:|[ (\"]:|[Pp]ort[ =:\"]{1,3})\Z")


def is_common_word(word: str) -> bool:
    """In lower case, in upper case or with a capital, and with a regular ending."""
    lower = word.lower()
    if word not in (lower, word.upper(), word.capitalize()):
        return False
    stems = (lower.removesuffix(ending) for ending in _ENDINGS)
    return any(stem in _LOG_WORDS for stem in stems) or (lower.endswith("ing") and f"{lower[:-3]}e" in _LOG_WORDS)


def unknown_words(text: str, public_texts: Iterable[str], names: Collection[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each word that is not common, not among the `names` and not in the `public_texts`."""
    public = {word.strip(".") for public_text in public_texts for word in _WORD.findall(public_text)}
    verdicts: dict[str, bool] = {}

    def is_known(word: str) -> bool:
        return word in public or word in names or is_common_word(word)

    def is_harmless(word: str) -> bool:
        if is_known(word.removeprefix("$")) or _SHORT_NUMBER.fullmatch(word):
            return True
        if word.isupper() and "_" in word:  # an environment variable
            return all(map(is_known, word.split("_")))
        if word.isalpha() and word.endswith(("Error", "Exception")):
            return all(map(is_known, re.split("(?<=[a-z])(?=[A-Z])", word)))
        if "." in word:  # a host or a file
            return all(is_known(part) for part in word.split(".") if part)
        return word.startswith("-") and all(is_known(part) for part in word.split("-") if part)  # a flag

    for found in _TIME_OR_WORD.finditer(text):
        word, start = found[0].rstrip(".!?"), found.start()
        if found["time"] or (
            len(word) <= 5 and word.isdigit() and _BEFORE_A_PORT.search(text, max(start - 8, 0), start)
        ):
            continue
        if word not in verdicts:
            verdicts[word] = is_harmless(word)
        if not verdicts[word]:
            yield start, start + len(word)
