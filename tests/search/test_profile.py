"""What a stored profile keeps of the parts of a site that were passed over."""

import json

from crawler.omissions import Effect, Omission
from crawler.search.profile import SiteProfile
from crawler.search.template import Template


def a_profile():
    return SiteProfile(Template("http://127.0.0.1/find"), "given")


def test_omissions_are_the_same_after_a_restart():
    profile = a_profile()
    profile.scope.narrowing["shelf"] = ("maps", "books")
    profile.scope.omitted["a switch"] = Omission("kind", 2, "seen", "Do so", Effect.UNTRIED, 0)
    again = SiteProfile.from_json(json.loads(json.dumps(profile.to_json())))
    assert again.scope.omissions() == profile.scope.omissions()
    assert [each.effect for each in again.scope.omissions()] == [Effect.GAP, Effect.UNTRIED]


def test_layouts_of_earlier_formats_keep_their_meaning():
    saved = a_profile().to_json()
    del saved["scope"]
    assert not SiteProfile.from_json(saved).scope.omissions()
    saved["scope"] = {"unread": {"the hits in `people`": "Harvest them apart"}}
    [gap] = SiteProfile.from_json(SiteProfile.from_json(saved).to_json()).scope.omissions()
    assert gap.is_unbounded
    assert (gap.example, gap.advice) == ("the hits in `people` are left out", "Harvest them apart")
