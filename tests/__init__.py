import logging

# Importing ai_task logs a traceback where libturbojpeg is missing. No test needs it.
logging.getLogger("homeassistant.components.camera.img_util").disabled = True
