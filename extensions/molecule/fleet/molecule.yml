---
scenario:
  test_sequence:
    - create
    - converge
    - idempotence
    - side_effect weaken_and_repair.yml
    - side_effect change.yml
    - side_effect undo.yml
    - side_effect
    - verify
    - destroy
