.PHONY: explore

## make explore CHART=path [VALUES=file] [ARGS='-e ...']   find the faults that other values show; needs no Docker or root
explore: setup
	@$(PLAYBOOK) seatrial.k8s.explore -e "$$($(BIN)/python tools/trial_variables.py explore)" $(ARGS)
