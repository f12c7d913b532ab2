"""Gives Claude the home's history and a watch on its events, over MCP."""

from functools import partial

from homeassistant.const import EVENT_HOMEASSISTANT_STOP, Platform
from homeassistant.core import Event, HassJob, HomeAssistant, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType
from homeassistant.loader import async_get_loaded_integration

from .alerts.loop_guard import LoopGuard
from .briefing.worker import BriefingWorker
from .common.checkpoint import Checkpoint
from .common.storage import MigratingStore
from .const import DOMAIN
from .delivery.activity import Activity
from .delivery.inbox import INBOX_FILE, Inbox
from .delivery.pipeline import Pipeline
from .formats import checkpoint_format, watching_format
from .history.api import async_last_values
from .history.archive.archiver import Archiver
from .history.archive.writer import Failure
from .http import async_register_views
from .llm_api import async_offer_llm_api, async_withdraw_llm_api
from .maintenance.archive_suggestion import ARCHIVE_SUGGESTION, async_suggest_archive
from .maintenance.fault_issues import LASTING_FAULTS, FaultReporter
from .maintenance.faults import FaultFinder
from .maintenance.file_issues import async_report_file_problems
from .maintenance.issues import async_clear_issues
from .maintenance.last_seen import LastSeenKeeper
from .maintenance.offline import OfflineEntities
from .maintenance.writer_issue import async_report_writer
from .manager import SubscriptionManager
from .measures.worker import MeasureWorker
from .options import Options
from .runtime import ClaudeMcpConfigEntry, Runtime
from .services import async_register_services
from .subscriptions.store import EventSubscriptionStore
from .ui.disabled import async_follow_disabled
from .ui.removal import async_dismiss_removal_notice, async_show_removal_notice
from .watching.backlog import Backlog
from .watching.failed_runs import FailedRun, send_failed_runs
from .watching.supervisor import Supervisor
from .watching.watch import Watch
from .wording.names import LAST_SEEN, async_follow_language

PLATFORMS = [Platform.SWITCH]
CONFIG_SCHEMA = cv.config_entry_only_config_schema(DOMAIN)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Register what cannot be unregistered."""
    async_register_views(hass)
    async_register_services(hass)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: ClaudeMcpConfigEntry) -> bool:
    """Load what is stored, and start listening and serving."""
    # First, so that a slow or failed set-up fails no conversation agent.
    async_offer_llm_api(hass, entry)
    async_dismiss_removal_notice(hass)
    options, guard = Options.of(entry.options), LoopGuard()
    store = EventSubscriptionStore(hass)
    await store.async_init()
    checkpoint = Checkpoint(hass, checkpoint_format(store.subscriptions, options))
    await checkpoint.async_load()
    inbox, watches = Inbox(hass, checkpoint), dict[str, Watch]()
    delivery = Pipeline(
        hass,
        options=options,
        store=store,
        guard=guard,
        inbox=inbox,
        checkpoint=checkpoint,
        watches=watches,
    )
    supervisor = Supervisor(
        hass,
        entry,
        store=store,
        checkpoint=checkpoint,
        guard=guard,
        watches=watches,
        delivery=delivery,
        values_format=watching_format(store.subscriptions),
        read_last_values=partial(async_last_values, hass),
        exposed_only=options.exposed_only,
    )
    briefings = BriefingWorker(hass, supervisor, exposed_only=options.exposed_only)
    measures = MeasureWorker(hass, supervisor, exposed_only=options.exposed_only)
    manager = SubscriptionManager(hass, options, store, delivery, supervisor, checkpoint)
    entry.runtime_data = Runtime(
        version=str(async_get_loaded_integration(hass, DOMAIN).version),
        options=options,
        store=store,
        guard=guard,
        inbox=inbox,
        delivery=delivery,
        supervisor=supervisor,
        manager=manager,
    )

    async def async_close() -> None:
        store.stop_watching()
        briefings.stop()
        measures.stop()
        await supervisor.async_close(is_disabled=entry.disabled_by is not None)
        await delivery.async_close()
        await checkpoint.async_close()
        await inbox.async_close()
        # They outlast a reload, which mends nothing.
        if entry.disabled_by:
            async_clear_issues(hass, but=ARCHIVE_SUGGESTION)
            hass.data.pop(LASTING_FAULTS, None)

    @callback
    def on_stop(_event: Event) -> None:
        # The web server waits for open requests before it stops.
        inbox.release_readers()

    entry.async_on_unload(async_close)
    entry.async_on_unload(hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, on_stop))
    async_follow_disabled(hass, entry)
    await inbox.async_load()
    entry.async_on_unload(await async_follow_language(hass))
    entry.async_on_unload(Activity(hass, store, guard).start())
    await supervisor.async_load()
    await delivery.async_start()
    entry.async_on_unload(delivery.buttons.start(supervisor))
    entry.async_on_unload(delivery.sidebar.follow_dismissals(supervisor))
    supervisor.start()
    entry.async_on_unload(hass.async_add_shutdown_job(HassJob(supervisor.async_save)))
    store.start_watching()
    entry.async_on_unload(async_report_file_problems(hass, store, checkpoint))
    offline = OfflineEntities(hass, checkpoint, on_notice=supervisor.notify)
    last_seen = LastSeenKeeper(hass, manager, options, checkpoint)
    fault_finder = FaultFinder(hass, manager, offline, last_seen, exposed_only=options.exposed_only)
    checkpoint.start()
    entry.async_on_unload(last_seen.start())
    entry.async_on_unload(FaultReporter(hass, manager, fault_finder).start())
    async_report_writer(hass, entry)
    async_suggest_archive(hass, entry)
    if options.keep_years:
        await _async_start_archive(hass, entry, options.keep_years)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True


async def _async_start_archive(
    hass: HomeAssistant, entry: ClaudeMcpConfigEntry, years: int
) -> None:
    archiver = Archiver(hass, entry)

    @callback
    def on_failure(run: FailedRun) -> None:
        entity_id, error = run.data["entity_id"], run.data["error"]
        archiver.add_failure(Failure(entity_id, run.started, run.context.id, run.source, error))

    await archiver.async_start(years)
    send_failed_runs(hass, "archive", on_failure)
    entry.async_on_unload(partial(send_failed_runs, hass, "archive", None))


async def async_unload_entry(hass: HomeAssistant, entry: ClaudeMcpConfigEntry) -> bool:
    """Unload the switches. All else is undone by what set-up registered."""
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


async def async_remove_entry(hass: HomeAssistant, entry: ClaudeMcpConfigEntry) -> None:
    """Delete the messages. The subscriptions and the archive stay, for whoever adds it again."""
    await async_show_removal_notice(hass, unticked=async_withdraw_llm_api(hass))
    Backlog.discard(hass)
    async_clear_issues(hass)
    hass.data.pop(LASTING_FAULTS, None)
    hass.data.pop(LAST_SEEN, None)
    for file_format in (
        INBOX_FILE,
        checkpoint_format({}, Options.of(entry.options)),
        watching_format({}),
    ):
        await MigratingStore(hass, file_format).async_remove()
