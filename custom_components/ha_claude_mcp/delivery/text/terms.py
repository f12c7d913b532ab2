"""Translates the English that Home Assistant puts in events and states, and has no labels for."""

from collections.abc import Mapping
import re

from homeassistant.core import HomeAssistant

from ...home.redact import HIDDEN
from .spacing import filled

type _ByLanguage = Mapping[str, Mapping[str, str]]

UNITS: _ByLanguage = {
    "zh-Hant": {
        "μs": "微秒",
        "ms": "毫秒",
        "s": "秒",
        "min": "分鐘",
        "h": "小時",
        "d": "天",
        "w": "週",
        "y": "年",
        "seconds": "秒",
        "minutes": "分鐘",
        "hours": "小時",
        "days": "天",
        "steps": "步",
    }
}
VALUES: _ByLanguage = {"zh-Hant": {HIDDEN: "已隱藏", "true": "是", "false": "否"}}
# Of a button or a remote.
PRESSES: _ByLanguage = {
    "zh-Hant": {
        "ring": "響鈴",
        "press": "按下",
        "single": "按一下",
        "single_press": "按一下",
        "double": "按兩下",
        "double_press": "按兩下",
        "triple": "按三下",
        "triple_press": "按三下",
        "hold": "長按",
        "long_press": "長按",
        "release": "放開",
    }
}
EVENTS: _ByLanguage = {
    "zh-Hant": {
        "homeassistant_start": "「Home Assistant 啟動」",
        "homeassistant_started": "「Home Assistant 啟動完成」",
        "homeassistant_stop": "「Home Assistant 停止」",
        "shopping_list_updated": "「購物清單更新」",
        "tag_scanned": "「掃描標籤」",
        "test": "「測試」",
        "timer.cancelled": "「計時器取消」",
        "timer.finished": "「計時器結束」",
        "timer.paused": "「計時器暫停」",
        "timer.restarted": "「計時器重新開始」",
        "timer.started": "「計時器開始」",
        "user_added": "「新增使用者」",
        "user_removed": "「移除使用者」",
        "user_updated": "「更新使用者」",
    }
}
# The keys of an event's or an action's data.
DETAILS: _ByLanguage = {
    "zh-Hant": {
        "action": "動作",
        "brightness": "亮度",
        "brightness_pct": "亮度百分比",
        "button": "按鈕",
        "command": "指令",
        "domain": "網域",
        "event": "事件",
        "event_type": "事件類別",
        "fan_mode": "風速模式",
        "humidity": "濕度",
        "hvac_mode": "空調模式",
        "label": "標籤",
        "message": "訊息",
        "name": "名稱",
        "option": "選項",
        "percentage": "百分比",
        "position": "位置",
        "preset_mode": "預置模式",
        "reason": "原因",
        "service": "動作",
        "source": "來源",
        "state": "狀態",
        "status": "狀態",
        "subtype": "子類型",
        "temperature": "溫度",
        "text": "文字",
        "title": "標題",
        "type": "類型",
        "volume_level": "音量",
        "zone": "區域",
    }
}
# How core describes what set an automation off.
_TRIGGERS: _ByLanguage = {
    "zh-Hant": {
        "time": "指定時間",
        "time pattern": "時間模式",
        "time set in (?P<who>.+)": "{who} 設定的時間",
        "sunrise": "日出",
        "sunset": "日落",
        "sunrise with offset": "日出前後",
        "sunset with offset": "日落前後",
        "Home Assistant starting": "Home Assistant 啟動",
        "Home Assistant stopping": "Home Assistant 停止",
        "Home Assistant restart required": "Home Assistant 需要重新啟動",
        "host reboot required": "主機需要重新開機",
        "todo item .+ trigger": "待辦事項",
        "state of (?P<who>.+)": "{who} 的狀態",
        "numeric state of (?P<who>.+)": "{who} 的數值",
        "event '(?P<event>.+)'": "事件 {event}",
        "mqtt topic (?P<topic>.+)": "MQTT 主題 {topic}",
        "Tag scanned": "掃描標籤",
        "geo_location - (?P<source>.+)": "地理位置（{source}）",
        "time change or manual update via template": "模板（時間變化或手動更新）",
        "(?P<who>.+) via template": "模板（{who}）",
        "(?P<who>.+) entering (?P<zone>.+)": "{who} 進入 {zone}",
        "(?P<who>.+) leaving (?P<zone>.+)": "{who} 離開 {zone}",
    }
}


def term(hass: HomeAssistant, terms: _ByLanguage, english: str) -> str:
    """Return a term in the home's language, or else as it is."""
    return terms.get(hass.config.language, {}).get(english, english)


def trigger_words(language: str, description: str) -> str:
    """Return core's description of a trigger in a language, or else as it is."""
    for english, pattern in _TRIGGERS.get(language, {}).items():
        if found := re.fullmatch(english, description):
            return filled(language, pattern, found.groupdict())
    return description
