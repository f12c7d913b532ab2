# A self-assessment. Home Assistant grades only its own integrations, so no tier is claimed.
rules:
  # Bronze
  action-setup: done
  appropriate-polling:
    status: exempt
    comment: No entity polls. Timers look at the stored file, at faults, and at measured figures.
  brands:
    status: done
    comment: The icon ships in brand/.
  common-modules:
    status: exempt
    comment: There is no coordinator, and the one entity class needs no base.
  config-flow: done
  config-flow-test-coverage: done
  dependency-transparency:
    status: exempt
    comment: It has no requirements.
  docs-actions: done
  docs-conditions:
    status: exempt
    comment: It has no conditions.
  docs-high-level-description: done
  docs-installation-instructions: done
  docs-removal-instructions: done
  docs-triggers:
    status: exempt
    comment: It has no triggers. Automations can listen for its event.
  entity-event-setup: done
  entity-unique-id: done
  has-entity-name: done
  runtime-data: done
  test-before-configure:
    status: exempt
    comment: It connects to nothing. The options flow does refuse an unknown notify target.
  test-before-setup:
    status: exempt
    comment: It connects to nothing. An unreadable file raises a Repairs issue, and set-up goes on.
  unique-config-entry: done

  # Silver
  action-exceptions: done
  config-entry-unloading:
    status: done
    comment: Views cannot be unregistered, so the endpoint answers 404 while unloaded.
  docs-configuration-parameters: done
  docs-installation-parameters: done
  entity-unavailable:
    status: exempt
    comment: >-
      A switch has no source to lose. While the file is unreadable, the last good subscriptions
      stay active, and the switches show them.
  integration-owner:
    status: todo
    comment: codeowners is empty until the repository has an owner.
  log-when-unavailable:
    status: done
    comment: A failing writer or notify target is logged once, and again when it works.
  parallel-updates: done
  reauthentication-flow:
    status: exempt
    comment: It holds no credentials. Clients sign in to Home Assistant.
  test-coverage:
    status: todo
    comment: >-
      `scripts/test unit` holds the whole to 95% of lines and branches, but the rule asks for that in
      every module. Some are below it, such as delivery/phone.py, which needs the live tests.

  # Gold
  devices: done
  diagnostics: done
  discovery:
    status: exempt
    comment: There is nothing to discover.
  discovery-update-info:
    status: exempt
    comment: There is nothing to discover.
  docs-data-update: done
  docs-examples: done
  docs-known-limitations: done
  docs-supported-devices:
    status: exempt
    comment: It has no devices. docs/connecting.md lists the clients.
  docs-supported-functions: done
  docs-troubleshooting: done
  docs-use-cases: done
  dynamic-devices:
    status: exempt
    comment: There is one service device. Its switches come and go with the subscriptions.
  entity-category: done
  entity-device-class:
    status: exempt
    comment: No device class fits a subscription.
  entity-disabled-by-default:
    status: exempt
    comment: Each switch stands for something that the user asked for.
  entity-translations:
    status: done
    comment: A switch has its subscription's name. Attribute names are translated.
  exception-translations:
    status: done
    comment: >-
      Every error that reaches a person has a translation key. The cause that it quotes is in the
      home's language, not the user's. What a database or another integration says stays as it is.
  icon-translations: done
  reconfiguration-flow:
    status: exempt
    comment: >-
      There is no connection to set up again. Every setting is an option, and each subscription's
      row has a reconfigure flow of its own.
  repair-issues: done
  stale-devices:
    status: exempt
    comment: The one service device lasts as long as the entry.

  # Platinum
  async-dependency:
    status: exempt
    comment: It has no requirements.
  inject-websession:
    status: done
    comment: Its only requests are pushes, through the companion app's code, on core's shared session.
  strict-typing:
    status: done
    comment: Strict mypy passes. Entries are typed as ClaudeMcpConfigEntry.
