from django.urls import path

from frontend.views import collecting, rounds, study

urlpatterns = [
    path("collect", collecting.collect, name="collect"),
    path("study", study.funnel, name="study"),
    path("study/rounds", rounds.page, name="study-rounds"),
    path("study/rounds/<int:number>/stop", rounds.stop, name="stop-round"),
    path("study/rounds/pilots/<int:number>", rounds.pilot, name="study-pilot"),
    path("study/rounds/pilots/<int:number>/<slug:key>", rounds.pilot_image, name="pilot-image"),
    path("study/balance", study.balance, name="study-balance"),
    path("study/balance/batches/<int:batch_id>", study.set_turn, name="set-turn"),
    path("study/quality", study.quality, name="study-quality"),
    path("study/quality/admit/<int:user_id>", study.admit, name="admit"),
    path("study/quality/retire/<slug:key>", study.retire, name="retire-practice"),
    path("study/quality/correct/<slug:key>", study.correct, name="correct-practice"),
    path("study/rights", study.rights, name="study-rights"),
]
