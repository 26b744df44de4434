"""From a config to the jobs that build its results, each named for everything that it depends on."""
