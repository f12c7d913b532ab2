"""Traditional Chinese for each text that is made with `language.say`."""

ZH_HANT = {
    # common
    "JSON nesting is limited to {0} levels": "JSON 最多只能巢狀 {0} 層",
    "a number is out of range": "有數字超出範圍",
    "line {0}, column {1}: {2}": "第 {0} 行第 {1} 個字元：{2}",
    "line {0}: the text is not UTF-8 or UTF-16": "第 {0} 行：文字不是 UTF-8 或 UTF-16 編碼",
    "a string holds half of a surrogate pair": "字串含有不完整的 Unicode 代理對",
    "a key is not text": "有鍵名不是文字",
    "{0} is not plain JSON": "{0} 不是一般的 JSON",
    "the key {0} appears twice in one object": "鍵名 {0} 在同一個物件中出現兩次",
    "{0} could be minutes or months. Use min or mo.": "{0} 可能是分鐘或月份，請改用 min 或 mo。",
    "tomorrow, friday 18:00, next": "tomorrow、friday 18:00、next",
    "today, yesterday, monday, this or last": "today、yesterday、monday、this 或 last",
    (
        "{0} is not a time. Use ISO 8601 (2026-02-16T08:30), a date, a month (2026-11), {1} week, "
        "month or year, or a span such as 20m, 24h, 7d, 2w, 3mo or 1y."
    ): (
        "{0} 不是時間。請使用 ISO 8601（2026-02-16T08:30）、日期、月份（2026-11）、{1} 加上 week、"
        "month 或 year，或 20m、24h、7d、2w、3mo、1y 這類時間長度。"
    ),
    "{0} is outside the years 1970 to 2241.": "{0} 不在 1970 年至 2241 年之間。",
    "{0}: {1}": "{0}：{1}",
    "{0} is not text.": "{0} 不是文字。",
    "the limit is {0} characters; this has {1}.": "上限為 {0} 個字元，目前有 {1} 個。",
    " Did you mean {0}?": "您是指 {0} 嗎？",
    "{0} is not one of {1}.{2}": "{0} 不是 {1} 其中之一。{2}",
    "{0} is not true or false.": "{0} 不是 true 或 false。",
    "{0} is not a number such as 21.5.": "{0} 不是數字（例如 21.5）。",
    "{0} is not a whole number from {1} to {2}.": "{0} 不是 {1} 到 {2} 之間的整數。",
    'a list such as ["a", "b"]': '像 ["a", "b"] 這樣的清單',
    "{0} is a list inside a list.": "{0} 是清單中的清單。",
    "the limit is {0} items.": "上限為 {0} 個項目。",
    "{0} holds no item.": "{0} 沒有任何項目。",
    'an object such as {{"domain": "lock"}}': '像 {{"domain": "lock"}} 這樣的物件',
    "{0} is not {1}.": "{0} 不是{1}。",
    "the limit is 2,000 characters.": "上限為 2,000 個字元。",
    "it must be plain JSON, nested at most 8 levels.": "必須是一般的 JSON，且最多巢狀 8 層。",
    "the limit for JSON in a string is {0} characters.": "字串中的 JSON 上限為 {0} 個字元。",
    "{0} is not {1} ({2}).": "{0} 不是{1}（{2}）。",
    # delivery
    "it does not exist": "它不存在",
    "it is unavailable": "它目前無法使用",
    "it did not answer within {0} s": "它未在 {0} 秒內回應",
    "an unexpected error, which is in the log": "發生未預期的錯誤，詳見日誌",
    "it was disabled in Home Assistant": "它已在 Home Assistant 中停用",
    "it has not answered yet": "它尚未回應",
    "{0} could not be reached: {1}": "無法傳送至 {0}：{1}",
    "the phone is not connected for local push": "手機未連線，無法接收本地推播",
    "{0} wrote no message, so a plain one went: {1}": "{0} 未寫出訊息，因此改傳制式訊息：{1}",
    "no phone is registered": "沒有已註冊的手機",
    # entities
    (
        "Subscriptions and their events are for Home Assistant administrators. Sign in with an "
        "administrator's account."
    ): ("訂閱及其事件僅限 Home Assistant 管理員使用，請以管理員帳號登入。"),
    "only_if: {0} needs a number or one entity after {1}, and that stands for {2}.": (
        "only_if：{0} 的 {1} 之後必須是數字或單一實體，但目前對應到 {2} 個實體。"
    ),
    "{0} can never hold: {1} cannot be compared with {2}.": (
        "{0} 永遠不會成立：{1} 無法與 {2} 比較。"
    ),
    "{0} has no attribute {1} now.{2}": "{0} 目前沒有 {1} 屬性。{2}",
    "{0} takes each entity in its own unit, and they differ: {1}.": (
        "{0} 會以各實體自己的單位比較，而這些單位並不相同：{1}。"
    ),
    "{0} leaves out what is in {1}, which cannot be compared.": (
        "{0} 會略過單位為 {1} 的實體，因為無法比較。"
    ),
    "In {0} one side has no unit, and is taken to be in {1}.": "{0} 有一邊沒有單位，會視為 {1}。",
    " and {0} more": " 及另外 {0} 個",
    "the attribute {0} may hold a code or a token.": "屬性 {0} 可能含有密碼或權杖。",
    (
        "{0} is not a condition such as binary_sensor.window=on. The operators are =, !=, <, <=, > "
        "and >=."
    ): ("{0} 不是條件（例如 binary_sensor.window=on）。可用的運算子為 =、!=、<、<=、> 與 >=。"),
    "{0} only leaves entities out. For 'is not', use !=.": (
        "{0} 只排除了實體。若要表示「不是」，請使用 !=。"
    ),
    "{0} needs a number after {1}, with no unit, or an entity.": (
        "{0} 的 {1} 之後必須是不帶單位的數字，或是實體。"
    ),
    "Unknown: no entity or statistic that you can read has this id or name.": (
        "找不到：您可讀取的實體或統計資料中，沒有這個 ID 或名稱。"
    ),
    "Unknown: nothing matches this pattern.": "找不到：沒有任何實體符合這個萬用字元。",
    "Unknown: no entity that you can read matches all of this.": (
        "找不到：您可讀取的實體中，沒有同時符合這些條件的。"
    ),
    "Unknown: no entity that you can read matches with this alternative.": (
        "找不到：您可讀取的實體中，沒有符合這個選項的。"
    ),
    (
        "The Energy dashboard is not set up (Settings > Dashboards > Energy). "
        "class:energy|gas|water selects the home's meters without it."
    ): (
        "尚未設定能源儀表板（設定 > 儀表板 > 能源）。"
        "不設定也可以用 class:energy|gas|water 選取家中的計量表。"
    ),
    (
        "The Energy dashboard has no such source, or you may not read every statistic behind it. "
        "class:energy|gas|water selects the meters that you can read."
    ): (
        "能源儀表板沒有這個來源，或您無權讀取它的全部統計資料。"
        "class:energy|gas|water 可選取您能讀取的計量表。"
    ),
    (
        "Not usable here: the Energy dashboard's meters work only as entity_id of get_history with "
        "view=summary, and energy:devices only in get_history. Name a sensor instead; "
        "class:energy|power with view=now lists them."
    ): (
        "此處無法使用：能源儀表板的計量表只能作為 get_history 在 view=summary 時的 entity_id，"
        "energy:devices 也只適用於 get_history。請改為指定感測器；"
        "用 class:energy|power 搭配 view=now 可列出它們。"
    ),
    (
        "Not understood: & and | need a value on both sides, ! goes only at the start of an item "
        "(class:door, !area:Garage), and an item may mix only a few kinds with |."
    ): (
        "無法理解：& 與 | 的兩邊都要有值，! 只能放在項目開頭（class:door, !area:Garage），"
        "且一個項目只能用 | 混合少數幾種類型。"
    ),
    "Ambiguous: {0} entities have this name. Use an id.": (
        "名稱不明確：有 {0} 個實體使用這個名稱，請改用 ID。"
    ),
    "Unknown: no {0} of this name holds an entity that you can read.": (
        "找不到：沒有這個名稱的 {0}，或其中沒有您可讀取的實體。"
    ),
    "{0} So it leaves nothing out.": "{0}因此它沒有排除任何實體。",
    "To cover them, replace it with: {0}": "若要涵蓋它們，請改為：{0}",
    "Ask for its alternatives one at a time to see how to cover them.": (
        "請逐一查詢其中的各個選項，以得知如何涵蓋它們。"
    ),
    "May be incomplete: {0} misses {1}{2}. {3}": "可能不完整：{0} 漏掉了 {1}{2}。{3}",
    # history
    (
        "The recorder is busy (starting up, in a backup or behind), so the latest changes may be "
        "missing."
    ): ("記錄器正在忙碌（啟動中、備份中或進度落後），因此可能缺少最新的變化。"),
    (
        "The recorder is not running, so there is no history. Add recorder: or default_config: to "
        "configuration.yaml."
    ): (
        "記錄器未在執行，因此沒有歷史紀錄。"
        "請在 configuration.yaml 加入 recorder: 或 default_config:。"
    ),
    "The recorder is upgrading its database. Try again when it is done.": (
        "記錄器正在升級資料庫，請於完成後再試一次。"
    ),
    "The recorder's database is not ready. Try again shortly, or see Home Assistant's log.": (
        "記錄器的資料庫尚未就緒。請稍後再試，或查看 Home Assistant 的日誌。"
    ),
    "{0} questions are already waiting. Try again shortly.": "已有 {0} 個查詢在等候，請稍後再試。",
    (
        "This could not be answered within {0} seconds. Ask about fewer entities or a shorter "
        "window, or try again when Home Assistant is less busy."
    ): ("無法在 {0} 秒內完成。請減少實體或縮短時間範圍，或等 Home Assistant 較不忙碌時再試。"),
    "The recorder's database could not be read ({0}). Try again, or see Home Assistant's log.": (
        "無法讀取記錄器的資料庫（{0}）。請再試一次，或查看 Home Assistant 的日誌。"
    ),
    (
        "Other large questions are being answered, and this one would not be done within {0} "
        "seconds. Ask them one after another, or about fewer entities or a shorter window."
    ): (
        "正在處理其他大型查詢，這個查詢無法在 {0} 秒內完成。請逐一查詢，或減少實體、縮短時間範圍。"
    ),
    "Home Assistant is stopping or too busy. Try again shortly.": (
        "Home Assistant 正在停止或過於忙碌，請稍後再試。"
    ),
    (
        "The limit is {0} entities in a query, and this one selects {1}. Narrow it, as in "
        "class:temperature & area:Kitchen, or rank it with sort and limit."
    ): (
        "每次查詢最多 {0} 個實體，目前選取了 {1} 個。"
        "請縮小範圍（例如 class:temperature & area:Kitchen），或以 sort 與 limit 排序取前幾名。"
    ),
    (
        "The window starts in the future, at {0}. It is now {1} ({2}). Send local times with no "
        "Z and no offset."
    ): ("開始時間 {0} 還沒到，現在是 {1}（{2}）。請使用當地時間，不要加上 Z 或時差。"),
    "There is no argument {0}.{1}": "沒有 {0} 這個參數。{1}",
    " The arguments are {0}.": "可用的參數有 {0}。",
    "attribute: {0} may hold a code or a token.": "attribute：{0} 可能含有密碼或權杖。",
    "compare: {0} could be minutes or months. Use min or mo.": (
        "compare：{0} 可能是分鐘或月，請改用 min 或 mo。"
    ),
    "compare: {0} is not understood. {1}": "compare：無法解讀 {0}。{1}",
    "Use previous, typical, or a span back such as 1d, 1w, 1mo or 1y.": (
        "請使用 previous、typical，或往前推的時間長度，例如 1d、1w、1mo 或 1y。"
    ),
    "compare: {0} reaches back before 1970.": "compare：{0} 會回推到 1970 年之前。",
    (
        "cursor: it was made for another {0}. Repeat the first call's arguments, or leave the "
        "cursor out to start again."
    ): ("cursor：它是為另一個 {0} 產生的。請沿用第一次的參數，或移除 cursor 重新開始。"),
    "cursor: the entities have changed since. Ask again without it.": (
        "cursor：實體已有變動，請移除它後重新查詢。"
    ),
    (
        "cursor: this is not a next_cursor from the same kind of request. Copy it exactly, or "
        "leave it out to start again."
    ): ("cursor：這不是同類查詢傳回的 next_cursor。請完整複製，或移除它重新開始。"),
    "only_if changes too often in this window. Ask about less time.": (
        "only_if 在這段期間變化太頻繁，請縮短查詢期間。"
    ),
    "only_if: the attribute {0} of {1} is not recorded.": "only_if：{1} 的 {0} 屬性沒有記錄。",
    (
        "only_if: the limit is {0} entities in all, and this has {1}. Narrow it, as in "
        "class:window & floor:Upstairs."
    ): (
        "only_if：合計最多 {0} 個實體，目前有 {1} 個。請縮小範圍，"
        "例如 class:window & floor:Upstairs。"
    ),
    "only_if: {0} has no recorded state in this window.": "only_if：{0} 在這段期間沒有狀態記錄。",
    "sort: give one key or column, such as -change or min.": (
        "sort：請指定一個鍵或欄位，例如 -change 或 min。"
    ),
    "sort: no selected entity has {0} in this window. Their keys are: {1}.": (
        "sort：選取的實體在這段期間都沒有 {0}。可用的鍵有：{1}。"
    ),
    "sort: no selected entity has {0}.": "sort：選取的實體都沒有 {0}。",
    ("sort: there is no time to compare them all. Ask about fewer entities or a shorter window."): (
        "sort：來不及全部比較。請減少實體或縮短查詢期間。"
    ),
    "sort: view={0} has no column {1}. Its columns are: {2}.": (
        "sort：view={0} 沒有 {1} 欄位。可用的欄位有：{2}。"
    ),
    "sort: {0} needs above or below.": "sort：{0} 需要 above 或 below。",
    "sort: {0} needs compare, such as previous.": "sort：{0} 需要 compare，例如 previous。",
    (
        "sort: {0} rows are too many to rank by {1}. Ask about fewer entities or a shorter "
        "window{2}."
    ): ("sort：{0} 筆資料太多，無法依 {1} 排序。請減少實體或縮短查詢期間{2}。"),
    ", or sort by {0}": "，或改依 {0} 排序",
    (
        "start_time ({0}) must be before end_time ({1}). A date means its 00:00, so for one "
        "whole day end on the next date."
    ): (
        "start_time（{0}）必須早於 end_time（{1}）。日期代表當天 00:00，若要查詢一整天，"
        "請以隔天為結束日期。"
    ),
    "view=episodes takes either state, or above and below, not both.": (
        "view=episodes 只能使用 state，或 above 與 below，不能並用。"
    ),
    "view={0} takes no {1}. It goes with view={2}.": "view={0} 不能使用 {1}，它適用於 view={2}。",
    "{0}: the limit is {1} bytes in all.": "{0}：合計上限為 {1} 位元組。",
    # manager.py
    "No subscription has the id {0}. action=list shows them all.": (
        "沒有 ID 為 {0} 的訂閱，它可能已被刪除。"
    ),
    "{0} expired at {1}. First use update to set a later expires_at, or to clear it.": (
        "{0} 已於 {1} 到期。請先將 expires_at 延後或清除。"
    ),
    "The limit is {0} tests a minute. Try again shortly.": (
        "每分鐘最多只能測試 {0} 次，請稍後再試。"
    ),
    "notify: there is no notify entity or service {0}. These exist: {1}.": (
        "notify：找不到通知實體或通知動作 {0}。現有的有：{1}。"
    ),
    # review
    "fits more than one": "符合的不只一個",
    "is no camera or image that you can see": "不是您可查看的攝影機或影像",
    "Choose from {0}.": "請從 {0} 中選擇。",
    "There is none, so leave camera out.": "目前沒有可用的，請將 camera 留空。",
    "camera: {0} {1}. {2}": "camera：{0} {1}。{2}",
    (
        "{0} is taken as a custom event; it is not checked that it occurs. entity_filter needs an "
        "entity_id or a device_id in its data."
    ): (
        "{0} 會視為自訂事件，不會檢查它是否真的發生。事件資料須含有 entity_id 或 device_id，"
        "entity_filter 才有作用。"
    ),
    "The filter matches nothing.": "篩選條件沒有符合任何實體。",
    "Not watched, because missing or hidden: {0}.": "因不存在或未關聯至 Assist 而未監看：{0}。",
    "No picture, because {0} is missing or hidden.": (
        "{0} 不存在或未關聯至 Assist，因此不會附上畫面。"
    ),
    "The filter {0} matches nothing now.{1}": "篩選條件 {0} 目前沒有符合任何實體。{1}",
    "{0} more patterns match nothing: {1}.": "另有 {0} 個篩選條件沒有符合任何實體：{1}。",
    "{0} is only about {1}*": "{0} 只適用於 {1}*",
    "* and ": "* 與 ",
    "all of it is excluded": "全部都被排除了",
    "The filter matches nothing: {0}.": "篩選條件沒有符合任何實體：{0}。",
    " or ": " 或 ",
    "Nothing watched has the attribute {0} now. Known: {1}.": (
        "監看的實體目前都沒有 {0} 屬性。現有的屬性：{1}。"
    ),
    " Set attribute to one of {0}.": "請將 attribute 設為 {0} 其中之一。",
    "above and below need a number, and no watched value is one now.{0}": (
        "above 與 below 需要數值，但監看的值目前都不是數值。{0}"
    ),
    "to_state {0} is no number, as the values are. Use above or below.": (
        "監看的值是數值，但 to_state {0} 不是。請改用 above 或 below。"
    ),
    "{0} never has": "{0} 不會有",
    "no watched entity ever has": "監看的實體都不會有",
    "{0}: {1} the state {2}.{3} Possible: {4}.": "{0}：{1} {2} 這個狀態。{3}可能的狀態：{4}。",
    "This looks noisy: most entities report only when they change. Add entity_filter.": (
        "通知可能過於頻繁：多數實體只在變化時才回報。請加上 entity_filter。"
    ),
    "it matches every {0} in the home. Add entity_filter": (
        "家中的每個 {0} 事件都會符合。請加上 entity_filter"
    ),
    "it matches every change of {0} entities. Add to_state": (
        "{0} 個實體的每次變化都會符合。請加上 to_state"
    ),
    "it matches every new reading. Add above or below": (
        "每筆新的讀數都會符合。請加上 above 或 below"
    ),
    "This looks noisy: {0}. At most {1} messages go out a minute; the rest become a digest.": (
        "通知可能過於頻繁：{0}。每分鐘最多傳送 {1} 則訊息，其餘會合併為摘要。"
    ),
    "This will never fire: our own notifications never match, as that would loop.": (
        "永遠不會觸發：本整合自己的通知一律不算符合，否則會形成迴圈。"
    ),
    (
        "This will never fire: {0} has no {1} in its data, only {2}. To pick entities, use "
        "entity_filter."
    ): ("永遠不會觸發：{0} 的資料中沒有 {1}，只有 {2}。若要挑選實體，請使用 entity_filter。"),
    "This will never fire: {0} has no data. Clear entity_filter and event_data.": (
        "永遠不會觸發：{0} 沒有資料。請清除 entity_filter 與 event_data。"
    ),
    "{0} is not a standard event type. Did you mean {1}?": (
        "{0} 不是標準的事件類型。您是指 {1} 嗎？"
    ),
    "This will not fire: failures cannot be seen on this release of Home Assistant.": (
        "不會觸發：這個版本的 Home Assistant 無法偵測執行失敗。"
    ),
    (
        "This will not fire until configuration.yaml has `fire_event: true` under `system_log:`, "
        "and Home Assistant has been restarted."
    ): (
        "必須在 configuration.yaml 的 `system_log:` 下加入 `fire_event: true`，"
        "並重新啟動 Home Assistant，才會觸發。"
    ),
    (
        "entity_filter: names and words stand for {0} entities here, and the limit is {1}. Use "
        "class:, area:, label: or a * pattern."
    ): (
        "entity_filter：這些名稱與字詞對應到 {0} 個實體，上限為 {1} 個。請改用 class:、area:、"
        "label: 或 * 萬用字元。"
    ),
    "{0} more items of the filter may be incomplete.": "篩選條件中另有 {0} 個項目可能不完整。",
    (
        "Names and words became {0} ids. class:, area: and label: would also cover entities that "
        "are added later."
    ): ("名稱與字詞已轉換為 {0} 個 ID。使用 class:、area: 或 label: 還能涵蓋日後新增的實體。"),
    "entity_filter: {0}": "entity_filter：{0}",
    "In the filter, but deleted or never there: {0}.": (
        "篩選條件中的這些項目已被刪除或從未存在：{0}。"
    ),
    " Its state is the mode; what it is doing now is attribute=hvac_action.": (
        "它的狀態是運作模式；目前的實際動作請用 attribute=hvac_action。"
    ),
    "can never hold: there is no {0}": "永遠不會成立：{0} 不存在",
    "cannot hold now: {0} matches nothing": "目前無法成立：{0} 沒有符合任何實體",
    "only_if {0}.{1}": "only_if {0}。{1}",
    "only_if: {0}": "only_if：{0}",
    "only_if: after {0}, {1} is taken as text. Only <, <=, > and >= compare two entities.": (
        "only_if：{0} 之後的 {1} 會視為文字。只有 <、<=、> 與 >= 能比較兩個實體。"
    ),
    "only_if: {0} now stands for {1}{2}.": "only_if：{0} 目前代表 {1}{2}。",
    "only_if: {0}. {1}": "only_if：{0}。{1}",
    "Monday": "星期一",
    "Tuesday": "星期二",
    "Wednesday": "星期三",
    "Thursday": "星期四",
    "Friday": "星期五",
    "Saturday": "星期六",
    "Sunday": "星期日",
    "The condition already holds for {0}; {1}.": "{0} 已經符合條件；{1}。",
    "This will never fire: it expires before its next briefing, on {0}.": (
        "永遠不會觸發：它會在下次簡報（{0}）之前到期。"
    ),
    "the whole house": "全家",
    "the Energy dashboard's use and cost, if its meters can be read": (
        "能源儀表板的用量與費用（若能讀取其計量表）"
    ),
    "the selected entities ({0} now)": "所選實體（目前 {0} 個）",
    "the use of energy meters among them": "其中能源計量表的用量",
    (
        "With no condition, this is a briefing, sent also on a quiet day. The next is on {0}. It "
        "covers {1} since the last one (the first: 24 hours): what needs attention, what was "
        "unusual, notable events, and {2}. action=preview shows today's."
    ): (
        "沒有條件時，這是一份簡報，即使當天平安無事也會傳送。下次傳送時間為{0}。"
        "內容涵蓋{1}自上次簡報以來（第一次為 24 小時）需要留意的事、異常狀況、重要事件，以及{2}。"
        "預覽會顯示今天的簡報。"
    ),
    "A briefing does not use cooldown_seconds.": "簡報不會使用 cooldown_seconds。",
    "This will never fire: it expires before its next check, on {0}.": (
        "永遠不會觸發：它會在下次檢查（{0}）之前到期。"
    ),
    "The next check is on {0}. It sends nothing unless the condition holds then.": (
        "下次檢查時間為{0}。屆時條件成立才會傳送訊息。"
    ),
    "it fires if that lasts {0} s from now": "若從現在起持續 {0} 秒就會觸發",
    "it fires at once": "會立即觸發",
    " for {0}": "（{0}）",
    "The situation already holds{0}; when it is new or newly enabled, {1}.": (
        "此狀況已經成立{0}；剛新增或剛開啟時，{1}。"
    ),
    "it fires only after the value has passed {0}": "數值必須先越過 {0} 才會觸發",
    "for_seconds counts from now": "for_seconds 從現在開始計算",
    "it fires only when that ends and begins again": "要等這個狀況結束後再次發生才會觸發",
    "{0}. To be told now too, set mode=while": "{0}。若現在也想收到通知，請設定 mode=while",
    "A preview replays at most {0} entities in only_if, and this has {1}. Narrow only_if.": (
        "預覽最多只能重播 only_if 中的 {0} 個實體，目前有 {1} 個。請縮小 only_if 的範圍。"
    ),
    "the attribute {0} of {1} is not recorded": "它沒有記錄 {1} 的 {0} 屬性",
    "The recorder cannot tell how often this would have fired: {0}.": (
        "無法從記錄器得知過去會觸發幾次：{0}。"
    ),
    "The recorder cannot tell what happened before {0}.": "無法從記錄器得知 {0} 之前發生的事。",
    (
        "The recorder cannot tell how often this would have fired: what it holds of the week is "
        "too short for its times, days or for_seconds."
    ): (
        "無法從記錄器得知過去會觸發幾次：這一週保有的資料太短，不足以涵蓋所設的時間、"
        "星期或 for_seconds。"
    ),
    "A preview replays at most {0} entities, and this watches {1}. Narrow entity_filter.": (
        "預覽最多只能重播 {0} 個實體，目前監看了 {1} 個。請縮小 entity_filter 的範圍。"
    ),
    "The recorder cannot tell: it holds nothing on {0}.": "無法從記錄器得知：沒有{0}的任何資料。",
    "The recorder cannot tell about {0}: it is set not to record that.": (
        "無法從記錄器得知 {0} 的情況：它已設定為不記錄這些實體。"
    ),
    (
        "The recorder cannot tell what happened while it was off: {0} min in all. Live, what is "
        "still true after a restart is told."
    ): (
        "無法得知記錄器停止期間（共 {0} 分鐘）發生的事。實際運作時，"
        "重新啟動後仍成立的狀況會通知您。"
    ),
    (
        "The recorder lacks some of the week for {0}. For that time, the other entities were "
        "judged alone."
    ): ("記錄器缺少 {0} 這一週的部分資料，該段期間只依其他實體判定。"),
    (
        "{0} of the matches already held where the data begins, so when they began is not known. A "
        "new subscription also tells what holds when it is created."
    ): (
        "其中 {0} 次在資料開始時就已成立，因此無法得知何時開始。"
        "新的訂閱也會通知建立當下已成立的狀況。"
    ),
    (
        "The recorder cannot tell a restart's drop-outs from real ones, so these counts may be too "
        "high. Live, they are left out."
    ): ("記錄器無法區分重新啟動造成的離線與真正的離線，因此次數可能偏高。實際運作時會排除前者。"),
    "Reminders among the messages: {0}, assuming that nobody acknowledges or snoozes.": (
        "假設沒有人按下「完成」或「稍後提醒」，訊息中有 {0} 則是提醒。"
    ),
    "All-clears among the messages: {0}.": "訊息中有 {0} 則是解除通知。",
    "With once, only the first of these matches sends a message.": (
        "設定 once 時，只有第一次符合會傳送訊息。"
    ),
    "the watched entities": "監看對象",
    "{0} in only_if": " only_if 中 {0} ",
    (
        "The recorder cannot tell how often runs failed. Only the last few traces of each "
        "automation and script are kept, "
    ): ("無法從記錄器得知執行失敗的次數。每個自動化與腳本只保留最近幾筆執行軌跡，"),
    "so these counts are a minimum.": "因此實際次數可能更多。",
    "and none shows such a failure.": "其中沒有這類失敗。",
    " Traces do not cover the week for {0}.": "{0} 的執行軌跡未涵蓋整週。",
    "it keeps only changes, and the same value again is a report too": (
        "它只保存變化，但重複相同的值也算是回報"
    ),
    "the text of past errors is hidden": "過去的錯誤內容已被隱藏",
    "it offers no way to read past {0} events": "它無法讀取過去的 {0} 事件",
    "{0} events are not recorded, because its settings exclude them": (
        "它的設定排除了 {0} 事件，因此沒有記錄"
    ),
    "it is read for the automations and scripts that exist, and this watches none": (
        "只能查詢現有的自動化與腳本，而此訂閱沒有監看任何一個"
    ),
    "a past event's {0} is not read": "不會讀取過去事件的 {0}",
    "{0} more notes of this kind are left out.": "另有 {0} 則同類的注意事項未列出。",
    "both will send a message": "兩者都會傳送訊息",
    "that one is disabled": "該訂閱目前已關閉",
    "This is a duplicate of {0}, with the same conditions; {1}.": (
        "此訂閱與 {0} 重複，條件完全相同；{1}。"
    ),
    "{0} has the same name, so tell them apart by id.": "{0} 的名稱與此訂閱相同，請以 ID 區分。",
    "Messages go to {0}.": "訊息會傳送至 {0}。",
    "Messages go to Home Assistant's own notifications (the bell in its sidebar).": (
        "訊息會傳送至 Home Assistant 內建的通知（側邊列的鈴鐺）。"
    ),
    " To reach a phone or chat, set notify to one of {0}.": (
        "若要傳送到手機或聊天軟體，請將 notify 設為 {0} 其中之一。"
    ),
    "the sound of priority": "優先順序的提示音",
    "the camera's picture": "攝影機畫面",
    "Done and Snooze buttons": "「完成」與「稍後提醒」按鈕",
    "Only the companion app gives {0}": "只有 Home Assistant 手機 App 支援{0}",
    " and ": "、",
    "{0}; just the text goes to {1}.": "{0}；{1} 只會收到文字。",
    ", and no target is one. Set notify to a phone's notify.mobile_app_ service.": (
        "，但傳送對象中沒有手機。請將 notify 設為手機的 notify.mobile_app_ 動作。"
    ),
    " Without buttons, action=acknowledge ends the reminders.": (
        "沒有按鈕時，可請 Claude 確認警示以停止提醒。"
    ),
    "Critical messages are plain and do not use description, so that they never wait.": (
        "緊急訊息一律使用制式內容，不會參考 description，以免延誤。"
    ),
    (
        "Messages are plain, and description is not used, until an AI Task entity and its hourly "
        "budget are set in the integration's options."
    ): (
        "在整合選項中設定 AI 任務實體及其每小時上限之前，訊息會使用制式內容，不會參考 description。"
    ),
    "Messages are plain for now, because {0} is unavailable.": (
        "{0} 目前無法使用，因此暫時使用制式訊息。"
    ),
    "Messages are written by {0}, and are plain beyond {1} an hour.": (
        "訊息由 {0} 撰寫，每小時超過 {1} 則後改用制式訊息。"
    ),
    'use state_changed with to_state=["unavailable"]': (
        '改用 state_changed 並設定 to_state=["unavailable"]'
    ),
    (
        "Already silent for for_seconds, so told at once: {0}. If that is normal, raise "
        "for_seconds, or {1}."
    ): (
        "這些實體未回報的時間已達 for_seconds，因此會立即通知：{0}。若這是正常情況，"
        "請調高 for_seconds，或{1}。"
    ),
    (
        "This may raise false alarms: {0} kept one value for up to {1} seconds in the last {2} "
        "days, and some integrations do not write an unchanged value. Set for_seconds to {3} or "
        "more, or {4}."
    ): (
        "可能會誤報：{0} 在過去 {2} 天內曾維持同一個值長達 {1} 秒，而有些整合不會寫入未變動的值。"
        "請將 for_seconds 設為 {3} 以上，或{4}。"
    ),
    (
        "Not seen to repeat a value: {0}. Some integrations write only changes, and a steady value "
        "then counts as silence. If so, {1}."
    ): (
        "未曾見到這些實體重複回報相同的值：{0}。有些整合只寫入變化，數值穩定時就會被當成停止回報。"
        "若是如此，請{1}。"
    ),
    "{0} and {1} more": "{0} 及另外 {1} 個",
    " (and clear from_state)": "（並清除 from_state）",
    (
        "Each of the {0} sensors counts alone, so this fires while someone moves in another room. "
        'For "no motion anywhere", set mode=all{1}.'
    ): (
        "這 {0} 個感測器會分別判定，因此其他房間有人活動時也會觸發。若要表示「到處都沒有動靜」，"
        "請設定 mode=all{1}。"
    ),
    (
        "Order matters: nothing is sent if the condition holds first and {0} only later. To be "
        "told in either order, set mode=while{1}."
    ): (
        "先後順序有影響：若條件先成立，{0} 之後才成立，就不會傳送訊息。若不論先後都要通知，"
        "請設定 mode=while{1}。"
    ),
    ", such as reset_at={0}": "，例如 reset_at={0}",
    " for_seconds=180 sits out its pauses.": "設定 for_seconds=180 可略過運轉中的短暫停頓。",
    (
        'If this means "the appliance is done", it can also fire with no run, when it is idle. '
        "Set reset_at to a reading that only a run reaches{0}.{1}"
    ): (
        "若這代表「家電已運轉完畢」，它在閒置、沒有運轉時也可能觸發。"
        "請將 reset_at 設為只有運轉時才會達到的讀數{0}。{1}"
    ),
    (
        "A value that hovers around {0} fires at each crossing. With reset_at={1}, it must pass "
        "that before it fires again."
    ): (
        "數值在 {0} 附近來回時，每次越過都會觸發。設定 reset_at={1} 後，"
        "數值必須先越過它才會再次觸發。"
    ),
    (
        "{0} warns of smoke, gas, carbon monoxide or water. Set priority=critical, so that it "
        "rings through a phone's silent mode."
    ): (
        "{0} 會警示煙霧、瓦斯、一氧化碳或漏水。請設定 priority=critical，讓手機在靜音模式下也會響。"
    ),
    "only_if: the state of {0} is a password or a code.": "only_if：{0} 的狀態是密碼或代碼。",
    (
        "only_if: {0} stands for too many entities to keep as ids. Select them with class:, area: "
        "or label:."
    ): ("only_if：{0} 對應的實體太多，無法以 ID 保存。請改用 class:、area: 或 label: 選取。"),
    # subscriptions
    "entity_silent needs forSeconds: how long an entity may go with no report.": (
        "entity_silent 需要 forSeconds，也就是實體可以多久沒有回報。"
    ),
    " For other events use eventData.": "其他事件請使用 eventData。",
    "{0} applies only to state_changed.{1}": "{0} 只適用於 state_changed。{1}",
    "entity_silent has no eventData. To pick entities, use entityFilter.": (
        "entity_silent 沒有 eventData。若要挑選實體，請使用 entityFilter。"
    ),
    "resetAt needs either above or below, and not both.": (
        "resetAt 需要 above 或 below 其中之一，且不能兩者都設。"
    ),
    "resetAt is what the value must fall back to, so it cannot be over above ({0}).": (
        "resetAt 是數值必須回落到的位置，因此不能高於 above（{0}）。"
    ),
    "resetAt is what the value must rise to, so it cannot be under below ({0}).": (
        "resetAt 是數值必須回升到的位置，因此不能低於 below（{0}）。"
    ),
    "resetAt cannot go with at, which looks only at those times. Leave one out.": (
        "at 只在指定的時間檢查，不能與 resetAt 並用。請移除其中一個。"
    ),
    (
        "{0} is about one change, so it cannot go with {1}, which is about how things are. Leave "
        "one out."
    ): ("{0} 針對單次變化，{1} 則針對當下的狀況，兩者不能並用。請移除其中一個。"),
    "mode=all needs toState, above or below: what must be true of every entity.": (
        "mode=all 需要 toState、above 或 below，也就是每個實體都必須符合的條件。"
    ),
    "With at, forSeconds times toState, above or below, and not onlyIf. Give one.": (
        "使用 at 時，forSeconds 計算的是 toState、above 或 below 的持續時間，而非 onlyIf。"
        "請指定其中一個。"
    ),
    "mode=while needs something to hold: toState, above, below, onlyIf, between or days.": (
        "mode=while 需要一個能成立的條件：toState、above、below、onlyIf、between 或 days。"
    ),
    (
        "at with no condition is a briefing, which has no {0}. Leave it out, or for a check add "
        "toState, above or below."
    ): (
        "只有 at 而沒有條件時是簡報，簡報沒有 {0}。請移除它；若要定時檢查，請加上 toState、"
        "above 或 below。"
    ),
    "no time of at is in between ({0}), so no check would be made.": (
        "at 的時間都不在 between（{0}）之內，因此不會進行任何檢查。"
    ),
    "{0} needs something that lasts": "{0} 需要會持續一段時間的狀況",
    "{0}, and an event does not. Leave it out, or watch a state.": (
        "{0}，但事件不會持續。請移除它，或改為監看狀態。"
    ),
    "{0}, and a briefing does not. Leave it out.": "{0}，但簡報不會持續。請移除它。",
    "{0}, and a check does not. Leave it out, or use mode=while in place of at.": (
        "{0}，但定時檢查不會持續。請移除它，或以 mode=while 取代 at。"
    ),
    "{0}, and a press does not. Leave it out.": "{0}，但按下按鈕不會持續。請移除它。",
    "{0}, and just any change does not. Add toState, above or below.": (
        "{0}，但單純的變化不會持續。請加上 toState、above 或 below。"
    ),
    "it is not a regular file": "它不是一般檔案",
    "it is a link to {0}, which is missing": "它是指向 {0} 的連結，但目標不存在",
    "it cannot be opened": "無法開啟",
    "it is larger than the limit of 16 MiB": "大小超過 16 MiB 的上限",
    "Nothing was changed: Home Assistant is stopping.": "未做任何變更：Home Assistant 正在停止。",
    (
        "Nothing was changed: .storage/{0} could not be written. Check that the disk has free "
        "space and is not read-only."
    ): ("未做任何變更：無法寫入 .storage/{0}。請確認磁碟還有可用空間，且不是唯讀。"),
    "Nothing was changed: the file is limited to 16 MiB.": "未做任何變更：檔案大小上限為 16 MiB。",
    'it holds two "subscriptions" lists; keep the one inside "data"': (
        '檔案中有兩個 "subscriptions" 清單；請保留 "data" 裡的那一個'
    ),
    'it holds no "subscriptions" list': '檔案中沒有 "subscriptions" 清單',
    "it holds {0} subscriptions; the limit is {1}": "檔案中有 {0} 個訂閱，上限為 {1} 個",
    "line 1: the file is empty": "第 1 行：檔案是空的",
    "it holds more values than fit the limit of {0} subscriptions": (
        "檔案中的資料量超過 {0} 個訂閱的上限所能容納"
    ),
    (
        "its format version is {0}, and this release reads {1}. If a newer release wrote it, "
        "update the integration"
    ): ("檔案格式版本為 {0}，而此版本只能讀取到 {1}。若檔案是由較新的版本寫入，請更新整合"),
    "record {0}{1}: {2}": "第 {0} 筆{1}：{2}",
    "{0} is not two different local times such as 22:00-06:00.": (
        "{0} 不是兩個不同的當地時間（例如 22:00-06:00）。"
    ),
    "{0} is not a local time of day such as 07:00 or 22:30.": (
        "{0} 不是當地時間（例如 07:00 或 22:30）。"
    ),
    "{0} is not a weekday such as sunday, mon-fri or weekends.": (
        "{0} 不是星期（例如 sunday、mon-fri 或 weekends）。"
    ),
    "{0} is not an object.": "{0} 不是物件。",
    "the limit is {0} characters for one subscription. Use * patterns, or split it in two.": (
        "單一訂閱的上限為 {0} 個字元。請使用 * 萬用字元，或拆成兩個訂閱。"
    ),
    "the limit is {0} unknown keys.": "未知的鍵名最多只能有 {0} 個。",
    "{0} is given twice, with different values.": "{0} 出現兩次，且值不相同。",
    "{0} is missing.": "缺少 {0}。",
    "{0} is not a known key. Did you mean {1}?": "{0} 不是已知的鍵名。您是指 {1} 嗎？",
    "The limit is {0} subscriptions. Delete one first.": "訂閱上限為 {0} 個，請先刪除一個。",
    "Nothing was changed. Mend .storage/{0} first: {1}": "未做任何變更。請先修正 .storage/{0}：{1}",
    "Nothing was changed: the disk is not answering.": "未做任何變更：磁碟沒有回應。",
    "The disk is not answering. The change may still be saved: check with list later.": (
        "磁碟沒有回應。變更仍有可能已儲存，請稍後查看訂閱清單。"
    ),
    (
        "Nothing was changed, because .storage/{0} cannot be read: {1}. Mend the file; until then "
        "the last good subscriptions stay active."
    ): (
        "未做任何變更，因為無法讀取 .storage/{0}：{1}。請修正檔案；在此之前，"
        "上次成功讀取的訂閱會繼續運作。"
    ),
    "Nothing was changed: something else keeps editing the file.": (
        "未做任何變更：有其他程式持續在編輯這個檔案。"
    ),
    "{0} cannot be watched. Name one event type, such as state_changed.": (
        "無法監看 {0}。請指定一種事件類型，例如 state_changed。"
    ),
    "{0} needs an id after {1}:, not a name.": "{0} 的 {1}: 之後必須是 ID，而不是名稱。",
    (
        "{0} is not an entity id or a pattern such as light.* or !light.hall, or a selector such "
        "as class:door & area:hall."
    ): (
        "{0} 不是實體 ID、萬用字元（例如 light.* 或 !light.hall）"
        "或選取條件（例如 class:door & area:hall）。"
    ),
    "{0} needs a number or an entity id after {1}.": "{0} 的 {1} 之後必須是數字或實體 ID。",
    "{0} is not a condition such as binary_sensor.window=on.": (
        "{0} 不是條件（例如 binary_sensor.window=on）。"
    ),
    "{0} may hold a code or a token, so it cannot be watched.": (
        "{0} 可能含有密碼或權杖，因此無法監看。"
    ),
    "{0} is not a notify entity or service.": "{0} 不是通知實體或通知動作。",
    "{0} is not the id of a user.": "{0} 不是使用者的 ID。",
    "{0} is not the id of a camera or an image.": "{0} 不是攝影機或影像的 ID。",
    "{0} is not a time with one meaning. Write it like 2026-02-16T08:30.": (
        "{0} 不是明確的時間，請寫成 2026-02-16T08:30 這樣的格式。"
    ),
    # ui
    (
        "Since this update, a subscription whose switch or service is disabled sends nothing, "
        "and you have at least one. To get its messages again, enable it under "
        "Settings > Devices & services > Claude MCP."
    ): (
        "自此次更新起，開關或服務已停用的訂閱不會傳送任何訊息，而您至少有一個這樣的訂閱。"
        "若要再次收到訊息，請至「設定 > 裝置與服務 > Claude MCP」啟用。"
    ),
    "sent": "已傳送",
    "handed over, with no confirmation": "已送出，但無法確認是否送達",
    "waiting": "等待中",
    "Nothing has been sent yet.": "尚未傳送任何訊息。",
    "{0} · written by {1}": "{0} · 由 {1} 撰寫",
    "{0} · plain message": "{0} · 制式訊息",
    "and {0} more": "另有 {0} 個",
    "Home Assistant's notifications": "Home Assistant 內建通知",
    "{0}: waiting to try again ({1})": "{0}：等待重試（{1}）",
    "{0}: **failed** ({1})": "{0}：**傳送失敗**（{1}）",
    "Claude MCP has been removed": "已移除 Claude MCP",
    "Your subscriptions are kept, and send nothing. Add Claude MCP again to get them back.": (
        "您的訂閱仍會保留，但不會傳送任何訊息。重新新增 Claude MCP 即可恢復。"
    ),
    "To delete them, delete `{0}` and `{1}.last_good` in your config folder.": (
        "若要刪除訂閱，請刪除設定資料夾中的 `{0}` 與 `{1}.last_good`。"
    ),
    "Claude MCP has been unticked in these, which would fail with it:": (
        "已在下列項目中取消勾選 Claude MCP，以免它們無法運作："
    ),
    "⚠ See the top. ": "⚠ 請看最上方的說明。",
    "“{0}”": "「{0}」",
    "In the last 7 days. Matches: {0}. Messages: {1}.": (
        "過去 7 天內符合 {0} 次，會傳送 {1} 則訊息。"
    ),
    "Not known; the notes say why.": "無法得知，原因請見注意事項。",
    "The plain briefing of the last 24 hours:": "過去 24 小時的制式簡報：",
    (
        "Not saved yet: this subscription was changed elsewhere just now. "
        "This shows both changes together."
    ): ("尚未儲存：此訂閱剛在別處被修改，這裡顯示的是兩邊變更合併後的結果。"),
    "Not watched, because the options allow only what is exposed to Assist: {0}.": (
        "選項只允許已關聯至 Assist 的實體，因此不會監看：{0}。"
    ),
    "It is turned off. Its switch turns it on.": "此訂閱目前已關閉，可用它的開關開啟。",
    "It sends nothing while the Claude MCP service is disabled. Enable that from its menu.": (
        "Claude MCP 服務已停用，此訂閱不會傳送任何訊息。請從該服務的選單啟用。"
    ),
    "It sends nothing while its switch is disabled. Enable that under Entities.": (
        "此訂閱的開關實體已停用，不會傳送任何訊息。請到「實體」頁面啟用。"
    ),
    "{0} has passed. It is now {1}.": "{0} 已經過去，現在是 {1}。",
    "This edit ended {0} active alert(s), which get no more reminders.": (
        "這次修改結束了 {0} 個進行中的警示，它們不會再有提醒。"
    ),
    "“{0}: {1}”": "「{0}：{1}」",
    "It is snoozed until {0}.": "此訂閱暫停通知至 {0}。",
    # Python's JSON parser, and the operating system
    "Expecting value": "這裡應該要有一個值",
    "Expecting ',' delimiter": "這裡缺少逗號或結尾的括號",
    "Expecting ':' delimiter": "這裡缺少冒號",
    "Expecting property name enclosed in double quotes": "這裡應該是以雙引號括住的鍵名",
    "Extra data": "結尾有多餘的內容",
    "Unterminated string starting at": "從這裡開始的字串缺少結尾的引號",
    "Invalid control character at": "字串中有換行或其他控制字元，可能缺少結尾的引號",
    "Invalid \\escape": "反斜線跳脫字元無效",
    "Invalid \\uXXXX escape": "\\uXXXX 跳脫字元無效",
    "Illegal trailing comma before end of object": "物件結尾有多餘的逗號",
    "Illegal trailing comma before end of array": "清單結尾有多餘的逗號",
    "Permission denied": "沒有存取權限",
    "Operation not permitted": "不允許此操作",
    "Input/output error": "磁碟讀寫錯誤",
    "Not a directory": "路徑中有一段不是資料夾",
    "Too many open files": "開啟的檔案過多",
    "{0} will never match: it is compared as text with a date or time such as {1}.": (
        "{0} 永遠不會符合：它會以文字和日期或時間（例如 {1}）比較。"
    ),
    "This will not fire for Home Assistant's own notifications, such as a failed login: it "
    "makes those with no action call. Only an automation's or a script's match.": (
        "Home Assistant 自己的通知（例如登入失敗）不會觸發此訂閱，因為它們不經"
        "過動作呼叫。只有自動化或腳本發出的通知才會符合。"
    ),
    "The condition already holds for {0}; that is told once.": ("{0} 已符合條件；這會通知一次。"),
    "There is no {0} to leave out now.{1}": ("目前沒有可排除的 {0}。{1}"),
    "Unavailable, so nothing can be told of it until it is back: {0}.": (
        "目前無法使用，恢復之前無法通知：{0}。"
    ),
    "record {0}{1}": ("第 {0} 筆{1}"),
    "it is missing. Settings > System > Repairs can restore it, or clear it for good": (
        "檔案不存在。可在「設定 > 系統 > 修復」還原，或永久清除"
    ),
    " Every user reads those, so they leave out what not every user may read.": (
        "所有使用者都看得到這些通知，因此會略去並非人人可讀的內容。"
    ),
    "The stored file cannot be read in full: see Repairs.": (
        "無法完整讀取儲存的檔案，請查看「修復」。"
    ),
}
