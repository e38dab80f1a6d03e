"""Plants the parser fault that POISON_PARSER names in each new interpreter. See faults.py."""

import os

if fault := os.environ.get("POISON_PARSER"):
    from tests.support.faults import plant_poison

    plant_poison(*fault.split())
