"""Questions over tables: DABench, WikiTableQuestions and KramaBench."""
