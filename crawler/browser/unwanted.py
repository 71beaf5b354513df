"""The requests of a page that are never sent."""

import re

from crawler.web.addresses import locate

# DevTools' names for what a search or a text can depend on. "Other" covers workers' scripts.
NEEDED_KINDS = frozenset({"Document", "Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other"})

_TRACKERS = """
2mdn.net adform.net adnxs.com adobedtm.com adsafeprotected.com adsrvr.org addthis.com
amazon-adsystem.com amplitude.com ads-twitter.com bat.bing.com browser-intake-datadoghq.com
bugsnag.com carbonads.com casalemedia.com chartbeat.com chartbeat.net clarity.ms
cloudflareinsights.com crazyegg.com criteo.com criteo.net demdex.net doubleclick.net
ethicalads.io etracker.com facebook.net fullstory.com goatcounter.com google-analytics.com
googleadservices.com googlesyndication.com googletagmanager.com googletagservices.com
heapanalytics.com hm.baidu.com hotjar.com hotjar.io hs-analytics.net insights.algolia.io
licdn.com logrocket.io matomo.cloud mc.yandex.ru mixpanel.com moatads.com mouseflow.com
mxpnl.com newrelic.com nr-data.net omtrdc.net openx.net outbrain.com piwik.pro plausible.io
posthog.com pubmatic.com quantserve.com rubiconproject.com scorecardresearch.com segment.com
segment.io sentry.io sentry-cdn.com sharethis.com siteimproveanalytics.com statcounter.com
taboola.com tiqcdn.com umami.is usefathom.com
"""
# Their scripts would answer a challenge without being asked to.
_CHALLENGERS = """
arkoselabs.com awswaf.com captcha-delivery.com challenges.cloudflare.com datadome.co
friendlycaptcha.com hcaptcha.com perimeterx.net px-cdn.net px-cloud.net recaptcha.net
"""
_DOMAINS = frozenset((_TRACKERS + _CHALLENGERS).split())
_TRACKING_HOST = re.compile(r"(ads?|adserver|analytics|pixel|telemetry|track(er|ing)?)\.")
_PATH = re.compile(
    r"/(matomo|piwik)\.(js|php)$|/(gtm|ga|analytics|fbevents|adsbygoogle)\.js$|/gtag/js$"
    r"|/[gj]/collect$|/_vercel/(speed-)?insights/|/cdn-cgi/(rum|zaraz|challenge-platform)"
    r"|/recaptcha/|/\.within\.website/|/_Incapsula_Resource"
)
_IMAGE = re.compile(r"\.(ico|png|jpe?g|gif|webp|avif|svg|woff2?|ttf|otf|mp[34]|webm|ogg)$", re.I)


def is_unwanted(url: str, kind: str, site: str) -> bool:
    """`site` is the host that the user named, which is wanted whatever it is called."""
    name, path = locate(url)[1].name, url.partition("?")[0]
    if kind not in NEEDED_KINDS or _PATH.search(path) or (kind == "Other" and _IMAGE.search(path)):
        return True
    labels = name.split(".")
    is_listed = any(".".join(labels[at:]) in _DOMAINS for at in range(len(labels)))
    return name != site and (is_listed or bool(_TRACKING_HOST.match(name)))
