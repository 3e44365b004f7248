"""The resumable state machine behind `learnt autoship`."""
