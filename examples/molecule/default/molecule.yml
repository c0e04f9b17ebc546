---
# Tries your inventory's settings on this machine. See "Test an inventory in CI" in docs/recipes.md.
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/${OPENCLAW_INVENTORY:-inventory.yml}
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/vars/stand_ins.yml
scenario:
  test_sequence: [cleanup, prepare, converge, idempotence, verify, cleanup]
