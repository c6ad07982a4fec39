# The fields that Argo CD's tests ignore in the result of an action, by kind. They also clear the timestamps
# that scripts write, which luatest's fixed clock makes unnecessary.
"*":
  - metadata.creationTimestamp
  # A new object's name may end in a time. Names are compared when objects are paired.
  - metadata.name
apps/Deployment:
  - metadata.generation
  - status
