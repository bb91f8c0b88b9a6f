"""One function a step. Heavy modules are imported only once a step has work to do."""
