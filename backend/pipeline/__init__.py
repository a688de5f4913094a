"""From a request to a finished shape: sample it, score it, and sample again if it has faults."""
