---
# Copy into a chart repository and `include:` it in .gitlab-ci.yml. The runner must allow Docker-in-Docker.
# Write SEATRIAL_SOURCE here and not in the project's settings, which a fork's pipeline does not get.
test-charts:
  image: python:3.12
  services:
    - name: docker:27-dind
      alias: docker
  variables:
    SEATRIAL_SOURCE: URL # of this collection, as for git clone
    SEATRIAL_REF: main
    SEATRIAL_CT_CONFIG: "" # the ct.yaml, where it is not in one of the usual places
    SEATRIAL_VARIABLES: "" # the playbook's variables, as YAML
    DOCKER_HOST: tcp://docker:2375
    DOCKER_TLS_CERTDIR: ""
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # A merge request's pipeline does not fetch its target branch, and a fork's copy of it may be behind.
    - export CT_TARGET_BRANCH="$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git update-ref "refs/remotes/origin/$CT_TARGET_BRANCH" "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - collection=$(mktemp -d)
    - git clone --quiet --depth 1 --branch "$SEATRIAL_REF" "$SEATRIAL_SOURCE" "$collection"
    - '"$collection/tools/run_in_ci.sh"'
  artifacts:
    when: always
    paths: [reports]
    reports:
      junit: reports/junit.xml
