# `make help` lists the targets. They are in the files under mk/.

OUTBOARD := .

include mk/module.mk
-include $(filter-out mk/module.mk mk/tools.mk,$(wildcard mk/*.mk))

# Only Outboard's own tests need stand-ins for AWS, and vendors' clients.
tools: .tools/moto/installed .tools/ministack/installed .tools/vendors/installed
