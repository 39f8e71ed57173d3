"""The one table of words for places on the body. An underscore joins the words of a phrase."""

from ml.vocabulary import Side, Site

# For each site, its regions and their names. A region's path says what it lies within.
REGIONS = {
    Site.NAIL: {
        "": "nail nailbed nailfold subungual periungual ungual cuticle hyponychium eponychium lunula",
        "arm/hand/finger": "fingernail thumbnail",
        "leg/foot/toe": "toenail",
    },
    Site.PALM_SOLE: {
        "": "acral palmoplantar glabrous",
        "arm/hand": "palm palmar thenar hypothenar",
        "arm/hand/finger": "fingertip fingerpad",
        "leg/foot": "sole plantar heel instep midsole footpad calcaneal",
    },
    Site.MUCOSA: {
        "": "mucosa mucosal mucous mucocutaneous",
        "head/face/mouth": "oral intraoral mouth tongue lingual sublingual gingiva gingival gingivae gum "
        "palate palatal palatoglossal buccal uvula pharynx pharyngeal oropharynx tonsil tonsillar tooth "
        "teeth retromolar vermilion vermillion",
        "head/face/eye": "conjunctiva conjunctival cornea corneal sclera iris retina caruncle ocular eyeball "
        "limbus",
        "head/face/nose": "intranasal nasal_cavity nasal_septum nasal_vestibule",
        "groin/genital": "vagina vaginal introitus urethra urethral vulval_vestibule vulvar_vestibule cervix",
        "groin/anus": "anal_canal rectum rectal anorectal",
    },
    Site.HAND_FOOT: {
        "": "digit digital interdigital webspace web_space web phalanx interphalangeal",
        "arm/hand": "hand knuckle metacarpal metacarpophalangeal snuffbox",
        "arm/hand/finger": "finger thumb forefinger",
        "leg/foot": "foot feet forefoot midfoot hindfoot metatarsal metatarsophalangeal",
        "leg/foot/toe": "toe hallux",
    },
    Site.HEAD_NECK: {
        "head": "head headneck",
        "head/scalp": "scalp vertex crown occiput occipital parietal frontoparietal hairline",
        "head/ear": "ear pinna auricle auricular helix helical antihelix tragus antitragus concha conchal "
        "scapha earlobe lobe lobule intertragal auditory_canal postauricular retroauricular mastoid",
        "head/face": "face facial",
        "head/face/forehead": "forehead frontal glabella glabellar eyebrow brow supraorbital",
        "head/face/temple": "temple temporal frontotemporal",
        "head/face/eye": "eye eyelid lid eyelash canthus canthal orbit orbital periorbital periocular",
        "head/face/cheek": "cheek malar zygoma zygomatic cheekbone preauricular infraorbital parotid "
        "maxilla maxillary nasolabial melolabial nasofacial paranasal perinasal sideburn",
        "head/face/nose": "nose nasal nasi ala alar infraalar nostril naris nares columella",
        "head/face/mouth": "lip perioral philtrum oral_region",
        "head/face/jaw": "jaw jawline mandible mandibular chin",
        "head/neck": "neck nape nuchal throat submental submandibular infraauricular supraclavicular "
        "sternocleidomastoid",
    },
    Site.TRUNK: {
        "trunk": "trunk torso truncal thorax thoracic",
        "trunk/back": "back scapula scapular shoulder_blade interscapular infrascapular subscapular "
        "suprascapular paraspinal paravertebral spine spinal lumbar lumbosacral sacrum sacral presacral "
        "trapezius",
        "trunk/chest": "chest breast nipple areola sternum sternal presternal parasternal suprasternal "
        "pectoral clavicle clavicular collarbone collar_bone infraclavicular mammary "
        "inframammary submammary rib ribcage costal decolletage decollete",
        "trunk/abdomen": "abdomen abdominal abdo belly stomach tummy umbilicus umbilical periumbilical navel "
        "epigastric epigastrium hypogastric hypogastrium hypochondrium subcostal iliac waist",
        "trunk/flank": "flank loin",
        "trunk/axilla": "axilla axillae axillary armpit underarm",
        "trunk/shoulder": "shoulder acromion",
        "trunk/buttock": "buttock gluteal gluteus intergluteal natal_cleft coccyx hip pelvis pelvic",
        "groin": "groin inguinal inguinocrural pubic pubis suprapubic mons",
    },
    Site.UPPER_EXTREMITY: {
        "arm": "upper_extremity upper_extremities upper_limb upperlimb uprlimb arm",
        "arm/upper": "upper_arm upperarm deltoid bicep tricep humerus",
        "arm/elbow": "elbow antecubital cubital olecranon",
        "arm/forearm": "forearm lower_arm",
        "arm/wrist": "wrist",
    },
    Site.LOWER_EXTREMITY: {
        "leg": "lower_extremity lower_extremities lower_limb lowerlimb leg",
        "leg/thigh": "thigh upper_leg upperleg hamstring femoral",
        "leg/knee": "knee kneecap patella patellar prepatellar popliteal",
        "leg/lower": "lower_leg lowerleg",
        "leg/lower/shin": "shin pretibial pretibia tibia tibial",
        "leg/lower/calf": "calf calves",
        "leg/ankle": "ankle malleolus malleolar achilles",
    },
    Site.GENITAL: {
        "groin": "anogenital perigenital perineum perineal",
        "groin/genital": "genital genitalia vulva vulval vulvar labia labium clitoris clitoral fourchette "
        "penis penile glans foreskin prepuce scrotum scrotal",
        "groin/anus": "anus anal perianal",
    },
}
# Names that a second site may hold as well, when another word says so.
BORDERS = {
    Site.HEAD_NECK: "paraspinal paravertebral spine spinal trapezius",
    Site.UPPER_EXTREMITY: "shoulder acromion axilla axillary",
    Site.LOWER_EXTREMITY: "buttock gluteal hip groin inguinal inguinocrural",
    Site.TRUNK: "supraclavicular",
}

SIDES = {Side.LEFT: "left l lt", Side.RIGHT: "right r rt", Side.MIDLINE: "midline"}

# Within a group, each position rules out the others.
POSITIONS = (
    {"upper": "upper superior", "middle": "mid", "lower": "lower inferior"},
    {"front": "front anterior ant ventral volar flexor", "back": "posterior post dorsal dorsum extensor"},
    {"inner": "inner medial med", "outer": "outer lateral lat"},
    {"proximal": "proximal", "distal": "distal"},
    {
        "first": "first 1st great big",
        "second": "second 2nd index",
        "third": "third 3rd",
        "fourth": "fourth 4th ring",
        "fifth": "fifth 5th little small",
    },
)

# These make a hand or a foot its palm or sole, and a lip, cheek, eyelid or nose its mucosa.
UNDERSIDE = (
    "volar ventral flexor front anterior inferior under underside undersurface underneath beneath below "
    "bottom ball arch pad pulp tip apex edge border margin rim inner inside"
)
INSIDE = "inner inside internal interior intra wet lining vestibule labial tarsal septum"

# These leave the site as it is.
DETAILS = (
    "middle central centre center radial ulnar external top base root side sidewall wall corner angle "
    "above over overlying behind near next adjacent beside between around fold crease groove cleft sulcus "
    "flexure fossa triangle quadrant bridge dome bowl crus cavity incisure commissure frenulum orifice "
    "meatus canal shaft floor roof hard soft proper eminence joint tendon crest tail line unit bed plate "
    "matrix membrane majus majora majorum minus minora pre peri para supra infra sub retro anterolateral "
    "anteromedial posterolateral posteromedial superolateral superomedial inferolateral inferomedial "
    "dorsolateral dorsomedial"
)
# These say nothing of the place: "skin" alone is a site that was not given.
FILLER = (
    "of the on at in to from and or a region area aspect surface part portion segment site nos skin "
    "cutaneous hair wholebody structure entire male female lesion mole specimen biopsy bx punch shave "
    "excision excisional incisional ellipse curettage curettings"
)
