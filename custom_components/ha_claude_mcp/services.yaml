get_history:
  fields:
    # Text, because an entity picker cannot hold words or selectors.
    entity_id:
      required: true
      example: "kind:temperature & floor:Upstairs"
      selector:
        text:
    view:
      example: summary
      selector:
        select:
          translation_key: history_view
          mode: dropdown
          options: [summary, now, timeline, episodes, unusual, trend]
    start_time:
      example: yesterday
      selector:
        text:
    end_time:
      example: today
      selector:
        text:
    period:
      example: total
      selector:
        select:
          translation_key: history_period
          mode: dropdown
          options: [auto, raw, 5minute, hour, day, week, month, hour_of_day, day_of_week, total]
    filters:
      collapsed: true
      fields:
        state:
          example: "on, unlocked"
          selector:
            text:
        attribute:
          example: hvac_action
          selector:
            text:
        above:
          example: 1000
          selector:
            number:
              mode: box
              step: any
        below:
          example: 20
          selector:
            number:
              mode: box
              step: any
        only_if:
          example: '["kind:window=on"]'
          selector:
            text:
              multiple: true
        between:
          example: "22:00-06:00"
          selector:
            text:
        days:
          example: '["saturday", "sunday"]'
          selector:
            select:
              translation_key: days
              multiple: true
              options: [monday, tuesday, wednesday, thursday, friday, saturday, sunday]
        merge_gap_seconds:
          example: 300
          selector: &seconds
            number:
              min: 0
              max: 2678400
              mode: box
              unit_of_measurement: s
        min_seconds:
          example: 60
          selector: *seconds
    results:
      collapsed: true
      fields:
        compare:
          example: previous
          selector:
            text:
        group_by:
          example: area
          selector:
            select:
              translation_key: history_group
              mode: dropdown
              options: [area, floor, label, all]
        against:
          example: sensor.outdoor_temperature
          selector:
            text:
        sort:
          example: -change
          selector:
            text:
        limit:
          example: 5
          selector:
            number:
              min: 1
              max: 100000
              mode: box
        minimal_response:
          default: true
          selector:
            boolean:
        significant_changes_only:
          selector:
            boolean:
        cursor:
          selector:
            text:
manage_event_subscription:
  fields:
    action:
      required: true
      example: snooze
      selector:
        select:
          translation_key: manage_action
          mode: dropdown
          options:
            [create, list, enable, disable, delete, update, preview, test, events, acknowledge, snooze]
    name:
      example: Front door left open
      selector:
        text:
    id:
      selector:
        text:
    for_seconds:
      example: 3600
      selector: *seconds
    watching:
      collapsed: true
      fields:
        event_type:
          example: state_changed
          selector:
            text:
        entity_filter:
          example: '["front door"]'
          selector: &texts
            text:
              multiple: true
        to_state:
          example: '["open"]'
          selector: *texts
        from_state:
          selector: *texts
        above:
          selector: &number
            number:
              mode: box
              step: any
        below:
          selector: *number
        reset_at:
          selector: *number
        attribute:
          selector:
            text:
        measure:
          selector:
            select:
              translation_key: measure
              mode: dropdown
              options: [change, energy_kwh, cost, mean, min, max, count, seconds]
        window:
          example: this week
          selector:
            text:
        # Text, because an object's editor sends its last valid state while there is a typo.
        event_data:
          example: "domain: lock, service: unlock"
          selector:
            text:
    conditions:
      collapsed: true
      fields:
        only_if:
          example: '["domain:person!=home"]'
          selector: *texts
        between:
          example: "22:00-06:00"
          selector:
            text:
        days:
          selector:
            select:
              translation_key: days
              multiple: true
              options: [monday, tuesday, wednesday, thursday, friday, saturday, sunday]
        at:
          example: '["22:30"]'
          selector: *texts
        mode:
          selector:
            select:
              translation_key: mode
              mode: dropdown
              options: [change, while, all]
        once:
          selector:
            boolean:
        expires_at:
          example: 7d
          selector:
            text:
    messages:
      collapsed: true
      fields:
        notify:
          example: '["everyone"]'
          selector: *texts
        message:
          selector:
            text:
              multiline: true
        description:
          selector:
            text:
              multiline: true
        priority:
          selector:
            select:
              translation_key: priority
              mode: dropdown
              options: [low, normal, high, critical]
        repeat_seconds:
          selector:
            number:
              min: 10
              max: 2678400
              mode: box
              unit_of_measurement: s
        notify_resolved:
          selector:
            boolean:
        camera:
          selector:
            text:
        quiet_hours:
          example: "22:00-07:00"
          selector:
            text:
        once_per:
          selector:
            select:
              translation_key: once_per
              mode: dropdown
              options: [hour, day, week]
        cooldown_seconds:
          selector: *seconds
    other:
      collapsed: true
      fields:
        clear:
          example: '["expires_at"]'
          selector: *texts
        cursor:
          selector:
            text:
        wait_seconds:
          selector:
            number:
              min: 0
              max: 86400
              mode: box
              unit_of_measurement: s
