---
# The shared config.yml says it all.
{}
