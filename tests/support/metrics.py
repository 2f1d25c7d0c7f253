from prometheus_client.parser import text_string_to_metric_families

TOKEN = "the-operators-own-token"


def samples_in(text):
    """By name, and then the values of its labels, in the order of their names."""
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {" ".join([s.name, *(value for _, value in sorted(s.labels.items()))]): s.value for s in samples}
