import pytest

from ml.training.datasets import DataError, class_counts_of, possible_classes_of, read_datasets


def datasets(tmp_path, *lines, header="image_id,source,diagnosis,lesion_group,split", **options):
    (table := tmp_path / "labels.csv").write_text("\n".join([header, *lines]))
    return read_datasets([table], need_images=False, **options)


def test_benign_may_be_any_benign_class_but_another_benign_disease_is_none(tmp_path):
    data = datasets(tmp_path, "a,x,Benign,1,train", "b,y,mel,2,train", "c,y,other benign,3,train")
    assert possible_classes_of(data.images).tolist() == [[0] * 4 + [1] * 4, [1] + [0] * 7, [0] * 8]
    assert [row.source for row in data.images] == ["x", "y", "y"]


def test_lesions_known_only_to_be_benign_count_towards_the_prior(tmp_path):
    diagnoses = ["mel"] * 5 + ["nv"] * 11 + ["bkl"] * 5 + ["benign"] * 20
    data = datasets(tmp_path, *(f"i{n},x,{diagnosis},{n},train" for n, diagnosis in enumerate(diagnoses)))
    assert class_counts_of(data.images) == (5, 0, 0, 0, 23, 11, 1, 1)


def test_a_table_with_its_own_splits_need_not_be_in_the_table_of_splits(tmp_path):
    (splits := tmp_path / "splits.csv").write_text("image_id,split\na,test")
    data = datasets(tmp_path, "a,x,nv,1,train", "b,x,nv,2,calibration", splits=splits)
    assert [row.split for row in data.images] == ["test", "calibration"]


def test_ham10000_and_milk10k_are_not_trained_on_together_until_their_twins_are_joined(tmp_path):
    with pytest.raises(DataError, match="also in HAM10000"):
        datasets(tmp_path, "a,ham10000,nv,1,train", "b,milk10k,nv,2,test").check_splits()
    datasets(tmp_path, "a,ham10000,nv,1,train", "b,milk10k,nv,1,train").check_splits()
    datasets(tmp_path, "a,ham10000,nv,1,train", "b,clinic,nv,2,test").check_splits()
